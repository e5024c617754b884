-- Edits, by whether they were made on the mobile site or in an app.
--
-- The platform is told by the tags "mobile web edit" and "mobile app edit". An edit is mobile if it
-- has either, or "mobile edit". The others are from the desktop site, or from bots and tools.
-- Deleted edits count.
--
-- Source: https://github.com/wikimedia-research/movement-metrics (queries/edits.sql)
-- Filters: namespace, tag, editor-type
-- Needs: tags
SELECT period, wiki,
       count(*) AS edits,
       count(*) FILTER (is_mobile) AS mobile,
       count(*) FILTER (is_web) AS mobile_web,
       count(*) FILTER (is_app) AS mobile_app,
       count(*) - mobile AS other
FROM (
    SELECT period_of(event_timestamp) AS period, wiki_of(wiki_id) AS wiki,
           'mobile web edit' IN revision_tags AS is_web,
           'mobile app edit' IN revision_tags AS is_app,
           is_web OR is_app OR 'mobile edit' IN revision_tags AS is_mobile
    FROM chosen_edits()
    WHERE is_in_namespace(page_namespace_historical, page_namespace_is_content_historical))
GROUP BY period, wiki

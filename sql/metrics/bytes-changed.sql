-- Bytes that edits added and removed.
--
-- The net figure adds up each edit's change in size, and the absolute one does so without the
-- signs. A page's first edit counts with its whole size. As on Wikistats, deleted edits are left
-- out. So are edits whose text is hidden, and those right after them, whose change is unknown.
--
-- Source: https://github.com/wikimedia/analytics-wikistats2/tree/HEAD/src/config/metrics
-- Filters: namespace, tag, editor-type
WITH hidden AS (
    SELECT wiki_id, revision_id AS revision_parent_id, period_of(event_timestamp) AS period
    FROM revisions() WHERE is_in_range(event_timestamp) AND 'text' IN revision_deleted_parts
), changes AS (
    SELECT period_of(event_timestamp) AS period, wiki_id, revision_parent_id,
           if(revision_parent_id > 0, revision_text_bytes_diff, revision_text_bytes) AS change
    FROM chosen_edits()
    WHERE is_in_namespace(page_namespace_historical, page_namespace_is_content_historical)
      AND revision_is_deleted_by_page_deletion IS NOT TRUE
      AND ('text' IN revision_deleted_parts) IS NOT TRUE AND change IS NOT NULL)
SELECT period, wiki_of(wiki_id) AS wiki,
       sum(change)::BIGINT AS net_bytes,
       sum(abs(change))::BIGINT AS absolute_bytes
FROM changes ANTI JOIN hidden USING (wiki_id, revision_parent_id, period)
GROUP BY ALL

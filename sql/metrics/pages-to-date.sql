-- Pages that had been created by the period's end.
--
-- The running total of new-pages, from the wiki's start. As on Wikistats, pages that are now
-- deleted or redirects never count, so it is not how many there were at the time.
--
-- The periods run to --to, or else to the last one with a new page.
--
-- Source: https://github.com/wikimedia/analytics-wikistats2/tree/HEAD/src/config/metrics
-- Filters: namespace
-- Adds up: all earlier periods
WITH made AS MATERIALIZED (
    SELECT period_of(greatest(created, range_start())) AS period, wiki_of(wiki_id) AS wiki,
           count(*) AS made, count(*) FILTER (page_namespace_is_content) AS content,
           count(*) - count(page_is_redirect) AS unsure_redirects,
           count(*) - count(page_namespace_is_content) AS unsure_content
    FROM existing_pages() WHERE is_in_range(greatest(created, range_start()))
    GROUP BY ALL
), periods AS (
    SELECT wiki, unnest(generate_series(min(period),
                                        coalesce(last_period(), (SELECT max(period) FROM made)),
                                        period_length()))::DATE AS period
    FROM made GROUP BY wiki)
SELECT period, wiki,
       sum(made) OVER so_far::BIGINT AS pages_to_date,
       sum(content) OVER so_far::BIGINT AS content_pages_to_date,
       [if(sum(unsure_redirects) OVER so_far > 0, 'unknown redirects', NULL),
        if(sum(unsure_content) OVER so_far > 0, 'unknown namespaces', NULL)] AS unknowns
FROM periods LEFT JOIN made USING (period, wiki)
WINDOW so_far AS (PARTITION BY wiki ORDER BY period)

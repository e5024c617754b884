-- Pages created, and not deleted since.
--
-- A page counts in the period of its first edit, and under its present namespace. Wikistats leaves
-- out redirects; this table cannot tell them, so they are counted.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Wikistats_metrics/New_pages
-- Looks back: a page's first edit may be of any age
SELECT period_of(page_first_edit_timestamp) AS period,
       count(*) AS new_pages,
       count(*) FILTER (page_namespace_is_content) AS new_content_pages
FROM pages
WHERE is_chosen(wiki_id) AND is_in_range(page_first_edit_timestamp) AND NOT page_is_deleted
GROUP BY period

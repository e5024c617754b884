-- Pages created, other than redirects, and not deleted since.
--
-- A page counts in the period of its first edit, and under its present namespace.
--
-- Filters by tag and by type of editor go by that first edit.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Wikistats_metrics/New_pages
-- Filters: namespace, tag, editor-type
-- Looks back: a page's first edit may be of any age
SELECT period_of(created) AS period, wiki_of(wiki_id) AS wiki,
       count(*) AS new_pages,
       count(*) FILTER (page_namespace_is_content) AS new_content_pages,
       [if(count(page_is_redirect) < count(*), 'unknown redirects', NULL),
        if(count(page_namespace_is_content) < count(*), 'unknown namespaces', NULL)] AS unknowns
FROM existing_pages() page
WHERE is_in_range(created) AND has_chosen_edit(page.wiki_id, page.page_id, page.created)
GROUP BY period, wiki

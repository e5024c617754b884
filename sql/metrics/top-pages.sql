-- The most edited pages of each period, under their present titles.
--
-- Edits by anyone count, other than deleted ones.
--
-- The filter by namespace goes by the page's present one.
--
-- Source: https://stats.wikimedia.org (Top edited pages)
-- Filters: namespace, tag, editor-type
WITH made AS (
    SELECT period_of(event_timestamp) AS period, wiki_id, page_id, count(*) AS edit_count,
           arg_max(page_namespace_historical, event_timestamp) AS last_namespace,
           arg_max(page_title_historical, event_timestamp) AS last_title
    FROM chosen_edits() WHERE revision_is_deleted_by_page_deletion IS NOT TRUE
    GROUP BY ALL
), ranked AS (
    -- Only the winners are joined to their titles.
    SELECT *, row_number() OVER (PARTITION BY period, wiki_of(wiki_id)
                                 ORDER BY edit_count DESC, wiki_id, page_id) AS rank
    FROM made WHERE is_now_in_namespace(made.wiki_id, made.page_id)
    QUALIFY rank <= top_size())
SELECT period, wiki_of(wiki_id) AS wiki, rank, wiki_id, page_id,
       coalesce(page_namespace, last_namespace) AS page_namespace,
       -- A page with a live revision was not suppressed then.
       if(is_suppressed_since(ranked.wiki_id, ranked.page_id), NULL, coalesce(page_title, last_title))
           AS page_title,
       edit_count
FROM ranked LEFT JOIN (FROM page_state WHERE is_chosen(wiki_id)) USING (wiki_id, page_id)

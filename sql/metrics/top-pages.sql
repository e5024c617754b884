-- The most edited pages of each period, under their present titles.
--
-- Deleted pages are left out. Edits by anyone count.
--
-- Source: https://stats.wikimedia.org (Top edited pages)
SELECT period_of(event_timestamp) AS period,
       row_number() OVER (PARTITION BY period ORDER BY count(*) DESC, wiki_id, page_id) AS rank,
       wiki_id, page_id, page_namespace, page_title,
       count(*) AS edit_count
FROM own_columns(history) JOIN pages USING (wiki_id, page_id)
WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp)
  AND event_entity = 'revision' AND NOT pages.page_is_deleted
GROUP BY period, wiki_id, page_id, page_namespace, page_title
QUALIFY rank <= top_size()

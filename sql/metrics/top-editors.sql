-- The people with the most edits in each period, under their present names.
--
-- Permanent accounts that are not bots. Edits to deleted pages are left out. Edits on the chosen
-- wikis add up by name.
--
-- Source: https://stats.wikimedia.org (Top editors)
SELECT period_of(event_timestamp) AS period,
       row_number() OVER (PARTITION BY period ORDER BY count(*) DESC, editor) AS rank,
       editor,
       count(*) AS edit_count
FROM counted_edits
WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp)
  AND editor_type = 'user' AND revision_is_deleted_by_page_deletion IS NOT TRUE
GROUP BY period, editor
QUALIFY rank <= top_size()

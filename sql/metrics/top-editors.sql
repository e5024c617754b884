-- The people with the most edits in each period, under their present names.
--
-- Permanent accounts that are not bots now. Deleted edits are left out. Edits on the chosen wikis
-- add up by name.
--
-- With --editor-type, it ranks the editors of those types instead.
--
-- Source: https://stats.wikimedia.org (Top editors)
-- Filters: namespace, tag, editor-type
WITH made AS (FROM live_edits_by_author())
SELECT period, wiki,
       row_number() OVER (PARTITION BY period, wiki ORDER BY edit_count DESC, name) AS rank,
       if(is_name_hidden_since(name), NULL, name) AS editor, edit_count
FROM (SELECT period, wiki_of(wiki_id) AS wiki, editor AS name, sum(made)::BIGINT AS edit_count
      FROM attributed(made) WHERE editor_type = 'user' OR chooses_editor_types() GROUP BY ALL)
QUALIFY rank <= top_size()

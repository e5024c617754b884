-- Active editors as Wikistats counts them.
--
-- Permanent accounts that are not now bots, by group or by name, with 5 or more edits in the period
-- to pages that are now in a content namespace. Deleted edits are left out. Edits on the chosen
-- wikis add up by present user name.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Wikistats_metrics/Editors
-- Filters: tag
-- Needs: namespaces
WITH made AS (
    SELECT period_of(event_timestamp) AS period, edit.wiki_id, COLUMNS('^author_'), count(*) AS made
    FROM chosen_edits() edit
    LEFT JOIN (FROM page_state WHERE is_chosen(wiki_id)) page USING (wiki_id, page_id)
    WHERE author_id IS NOT NULL AND revision_is_deleted_by_page_deletion IS NOT TRUE
      -- A snapshot can lose track of a page, and its row then disagrees on whether that exists.
      AND coalesce(if(source = 'events' OR edit.page_is_deleted = page.page_is_deleted,
                      page.page_namespace_is_content, NULL),
                   page_namespace_is_content_historical)
    GROUP BY ALL)
SELECT period, wiki, count(*) AS active_editors
FROM (SELECT period, wiki_of(wiki_id) AS wiki, editor
      FROM attributed(made) WHERE editor_type = 'user'
      GROUP BY ALL HAVING sum(made) >= 5)
GROUP BY ALL

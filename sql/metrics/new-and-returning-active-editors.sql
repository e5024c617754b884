-- The Foundation's active editors, split into new and returning ones.
--
-- An active editor (see active-editors-foundation) is new if the period holds the creation of their
-- earliest account, among those on the chosen wikis that have edited. One with no known creation is
-- returning.
--
-- Source: https://github.com/wikimedia-research/movement-metrics (queries/active_editors.sql)
-- Filters: tag
-- Needs: namespaces
WITH namesakes AS (
    SELECT user_text AS editor,
           creation_of(user_creation_timestamp, user_is_created_by_self, user_registration_timestamp)
               AS created_elsewhere
    FROM user_state
    WHERE adds_up_wikis() AND is_chosen(wiki_id) AND user_first_edit_timestamp IS NOT NULL)
SELECT period, wiki,
       count(*) FILTER (period_of(joined) = period) AS new_active_editors,
       count(*) - new_active_editors AS returning_active_editors
FROM (SELECT period, wiki, editor, min(least(created, created_elsewhere)) AS joined
      FROM foundation_editors() LEFT JOIN namesakes USING (editor)
      GROUP BY ALL)
GROUP BY period, wiki

-- Edits, by type of editor.
--
-- An edit is a revision, in any namespace, also if its page was deleted later. Temporary accounts
-- count as anonymous. A bot is an account that is now in the bot group or has a bot's name. Edits
-- whose author is hidden count in the total only.
--
-- Source: https://github.com/wikimedia-research/movement-metrics (queries/edits.sql)
-- Filters: namespace, tag, editor-type
-- Needs: namespaces
WITH made AS (
    SELECT period_of(event_timestamp) AS period, wiki_id, COLUMNS('^author_'), count(*) AS made,
           count(*) FILTER (page_namespace_is_content_historical) AS content_edits
    FROM chosen_edits()
    WHERE is_in_namespace(page_namespace_historical, page_namespace_is_content_historical)
    GROUP BY ALL)
SELECT period, wiki_of(wiki_id) AS wiki,
       sum(made)::BIGINT AS edits,
       sum(if(editor_type = 'user', made, 0))::BIGINT AS by_users,
       sum(if(editor_type = 'anonymous', made, 0))::BIGINT AS by_anonymous,
       sum(if(editor_type LIKE '% bot', made, 0))::BIGINT AS by_bots,
       sum(content_edits)::BIGINT AS to_content
FROM attributed(made)
GROUP BY ALL

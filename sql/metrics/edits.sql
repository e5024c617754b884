-- Edits, by type of editor.
--
-- An edit is a revision, in any namespace, also if its page was deleted later. Temporary accounts
-- count as anonymous. A bot is an account that is now in the bot group or has a bot's name. Edits
-- whose author is hidden count in the total only.
--
-- Source: https://github.com/wikimedia-research/movement-metrics (queries/edits.sql)
SELECT period_of(event_timestamp) AS period,
       count(*) AS edits,
       count(*) FILTER (editor_type = 'user') AS by_users,
       count(*) FILTER (editor_type = 'anonymous') AS by_anonymous,
       count(*) FILTER (editor_type LIKE '% bot') AS by_bots,
       count(*) FILTER (page_namespace_is_content_historical) AS to_content
FROM counted_edits
WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp)
GROUP BY period

-- The share of edits, other than bots', that were reverted within 48 hours.
--
-- Reverted means that a later revision brought back earlier content exactly, at most 172,800
-- seconds after the edit. An edit is a bot's if its author was one then or is one now.
--
-- The movement's monthly revert_rate differs: it has no limit of time.
--
-- Source: https://phabricator.wikimedia.org/T278587
-- Filters: namespace, tag, editor-type
-- Editor types: user, anonymous
-- Window: 48 hours
WITH made AS (
    SELECT period_of(event_timestamp) AS period, wiki_id, COLUMNS('^author_'), count(*) AS made,
           count(*) FILTER (revision_seconds_to_identity_revert <= 172800) AS undone
    FROM chosen_edits()
    WHERE is_in_namespace(page_namespace_historical, page_namespace_is_content_historical)
    GROUP BY ALL)
SELECT period, wiki_of(wiki_id) AS wiki,
       sum(made)::BIGINT AS non_bot_edits,
       sum(undone)::BIGINT AS reverted,
       round(reverted / non_bot_edits, 4) AS revert_rate
FROM attributed(made) WHERE NOT is_or_was_bot
GROUP BY period, wiki

-- The share of edits, other than bots', that were reverted within 48 hours.
--
-- Reverted means that a later revision brought back earlier content exactly, at most 172,800
-- seconds after the edit. The movement's monthly revert_rate differs: it has no limit of time.
--
-- Source: https://phabricator.wikimedia.org/T278587
-- Window: 48 hours
SELECT period_of(event_timestamp) AS period,
       count(*) AS non_bot_edits,
       count(*) FILTER (revision_seconds_to_identity_revert <= 172800) AS reverted,
       round(reverted / non_bot_edits, 4) AS revert_rate
FROM counted_edits
WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp) AND editor_type NOT LIKE '% bot'
GROUP BY period

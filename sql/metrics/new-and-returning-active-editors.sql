-- The Foundation's active editors, split into new and returning ones.
--
-- An active editor (see active-editors-foundation) is new if their earliest registration, on any
-- wiki of the table, lies in the period. One with no known registration is returning.
--
-- Source: https://github.com/wikimedia-research/movement-metrics (queries/active_editors.sql)
SELECT period,
       count(*) FILTER (period_of(registered) = period) AS new_active_editors,
       count(*) - new_active_editors AS returning_active_editors
FROM (
    SELECT period_of(event_timestamp) AS period, editor,
           min(least(editor_creation_timestamp, everywhere.user_creation_timestamp)) AS registered
    FROM counted_edits LEFT JOIN global_users everywhere ON everywhere.user_text = editor
    WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp)
      AND editor_type NOT IN ('anonymous', 'hidden') AND page_namespace_is_content_historical
      AND NOT regexp_matches(editor, '(?i)bot\b')
    GROUP BY ALL
    HAVING count(*) >= 5
       AND bool_or(editor_was_ever_in_bot_group OR everywhere.user_was_ever_in_bot_group) IS NOT TRUE)
GROUP BY period

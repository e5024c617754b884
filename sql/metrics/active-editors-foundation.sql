-- Active editors as the Wikimedia Foundation counts them.
--
-- Permanent accounts with 5 or more edits in the period to what was then a content namespace, also
-- on pages deleted later. Edits on the chosen wikis add up by current user name. Left out is whoever
-- was ever in the bot group on any wiki of the table, or has a name in which a word ends in "bot".
-- The Foundation's global figure takes a fixed list of project families: choose those wikis.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Monthly_active_editor
SELECT period, count(*) AS active_editors
FROM (
    SELECT period_of(event_timestamp) AS period, editor
    FROM counted_edits LEFT JOIN global_users everywhere ON everywhere.user_text = editor
    WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp)
      AND editor_type NOT IN ('anonymous', 'hidden') AND page_namespace_is_content_historical
      AND NOT regexp_matches(editor, '(?i)bot\b')
    GROUP BY ALL
    HAVING count(*) >= 5
       AND bool_or(editor_was_ever_in_bot_group OR everywhere.user_was_ever_in_bot_group) IS NOT TRUE)
GROUP BY period

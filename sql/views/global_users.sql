-- One row for each current user name, over all of the table's wikis, from user events alone.
CREATE VIEW global_users AS
SELECT user_text,
       min(created) AS user_creation_timestamp,
       bool_or(was_in_bot_group) IS TRUE AS user_was_ever_in_bot_group
FROM (
    SELECT arg_max(user_text_historical, (event_timestamp, event_type <> 'create')) AS user_text,
           min(event_timestamp) FILTER (event_type = 'create') AS created,
           bool_or(list_contains(user_groups_historical, 'bot')) AS was_in_bot_group
    FROM own_columns(history)
    WHERE event_entity = 'user' AND user_id > 0
    GROUP BY wiki_id, user_id)
GROUP BY user_text;

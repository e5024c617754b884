-- One row for each present user name, over all of the table's wikis.
CREATE VIEW global_users AS
SELECT user_text,
       min(user_creation_timestamp) AS user_creation_timestamp,
       bool_or(user_was_ever_in_bot_group) IS TRUE AS user_was_ever_in_bot_group
FROM users GROUP BY user_text;

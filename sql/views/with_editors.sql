-- The revisions among some respelled rows, each with its editor's current name and Wikistats' type
-- of editor. A hidden author has no id there, and so finds no account.
CREATE MACRO with_editors(source_table) AS TABLE
SELECT revision.*,
       coalesce(if(user_text_is_hidden, NULL, account.user_text), event_user_text_historical) AS editor,
       CASE WHEN event_user_id IS NULL AND event_user_text_historical IS NULL THEN 'hidden'
            WHEN account.user_id IS NULL OR account.user_is_temporary THEN 'anonymous'
            WHEN list_contains(account.user_is_bot_by, 'group') THEN 'group bot'
            WHEN list_contains(account.user_is_bot_by, 'name') THEN 'name bot'
            ELSE 'user' END AS editor_type,
       account.user_was_ever_in_bot_group AS editor_was_ever_in_bot_group,
       coalesce(account.user_creation_timestamp, account.user_registration_timestamp)
           AS editor_creation_timestamp
FROM (SELECT COLUMNS(lambda name: name NOT LIKE 'user%') FROM query_table(source_table)
      WHERE event_entity = 'revision') revision
LEFT JOIN user_state account
       ON account.wiki_id = revision.wiki_id AND account.user_id = revision.event_user_id;

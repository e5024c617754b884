-- Adds to rows that have `wiki_id` and the `author_` columns what the author is now. The type is
-- Wikistats'. Count the rows first, where you can: fewer are then joined.
CREATE OR REPLACE MACRO attributed(authored) AS TABLE
SELECT authored.*,
       coalesce(if(user_text_is_hidden, NULL, account.user_text), author_name) AS editor,
       CASE WHEN author_id IS NULL AND author_name IS NULL THEN 'hidden'
            WHEN author_id IS NULL OR author_was_temporary OR account.user_is_temporary THEN 'anonymous'
            WHEN coalesce('group' IN account.user_is_bot_by, author_was_group_bot) THEN 'group bot'
            WHEN coalesce('name' IN account.user_is_bot_by, author_was_name_bot) THEN 'name bot'
            ELSE 'user' END AS editor_type,
       author_was_group_bot OR author_was_name_bot OR (len(account.user_is_bot_by) > 0) IS TRUE
           AS is_or_was_bot,
       creation_of(account.user_creation_timestamp, account.user_is_created_by_self,
                   account.user_registration_timestamp) AS editor_created
FROM query_table(authored) authored
LEFT JOIN (FROM user_state WHERE is_chosen(wiki_id)) account
       ON account.wiki_id = authored.wiki_id AND account.user_id = author_id;

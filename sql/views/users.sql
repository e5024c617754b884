-- One row for each account on each wiki, as it is now. Revisions whose author is hidden tell
-- neither that it exists, nor its name, nor when it first edited.
CREATE VIEW users AS
SELECT wiki_id, user_id, user_central_id,
       if(user_text_is_hidden OR is_name_hidden_since(user_text), last_visible_name, user_text) AS user_text,
       user_groups, user_is_bot_by, user_was_ever_bot,
       user_was_ever_in_bot_group, user_is_temporary, user_registration_timestamp,
       coalesce(user_creation_timestamp, user_registration_timestamp) AS user_creation_timestamp,
       user_is_created_by_self, user_is_created_by_system, user_is_created_by_peer,
       first_visible_edit AS user_first_edit_timestamp, user_blocks
FROM user_state JOIN (
    SELECT wiki_id, coalesce(user_id, event_user_id) AS user_id,
           min(event_timestamp) FILTER (event_entity = 'revision') AS first_visible_edit,
           arg_max(coalesce(user_text_historical, event_user_text_historical), event_timestamp)
               AS last_visible_name
    FROM with_later_hidings(history)
    WHERE event_entity IN ('revision', 'user') AND ('user' IN revision_deleted_parts) IS NOT TRUE
    GROUP BY ALL) USING (wiki_id, user_id);

-- One row for each account on each wiki, hidden authors included. Where the table has no state
-- table of users, this works out from the history what it can, as src/model/state_rules.cc
-- would.
CREATE VIEW user_state AS
SELECT wiki_id, user_id,
       max(central_id) AS user_central_id,
       arg_max(name, recency) AS user_text,
       coalesce(arg_max(groups, recency), []) AS user_groups,
       coalesce(arg_max(bot_by, recency), []) AS user_is_bot_by,
       bool_or(len(bot_by) > 0) IS TRUE AS user_was_ever_bot,
       bool_or(list_contains(bot_by, 'group')) IS TRUE AS user_was_ever_in_bot_group,
       NULL::VARCHAR[] AS user_blocks,
       bool_or(is_temporary) IS TRUE AS user_is_temporary,
       min(registered) AS user_registration_timestamp,
       -- An import dates the row of the account's creation back.
       if(bool_or(by_self OR by_system OR by_peer),
          greatest(min(event_timestamp) FILTER (is_creation), min(registered)), NULL)
           AS user_creation_timestamp,
       bool_or(by_self) AS user_is_created_by_self,
       bool_or(by_system) AS user_is_created_by_system,
       bool_or(by_peer) AS user_is_created_by_peer,
       min(event_timestamp) FILTER (NOT is_subject) AS user_first_edit_timestamp,
       arg_max(is_hidden, recency) AS user_text_is_hidden
FROM (
    SELECT wiki_id, event_timestamp, user_is_created_by_self AS by_self,
           user_is_created_by_system AS by_system, user_is_created_by_peer AS by_peer,
           event_entity = 'user' AS is_subject,
           ('user' IN revision_deleted_parts) IS TRUE AS is_hidden,
           is_subject AND event_type = 'create' AS is_creation,
           -- Within one second, revisions go by id, and a change to the account comes last.
           epoch_us(event_timestamp)::HUGEINT * 100_000_000_000
               + coalesce(revision_id, if(is_creation, 0, 99_999_999_999)) AS recency,
           if(is_subject, user_id, event_user_id) AS user_id,
           if(is_subject, user_central_id, event_user_central_id) AS central_id,
           if(is_subject, user_text_historical, event_user_text_historical) AS name,
           if(is_subject, user_groups_historical, event_user_groups_historical) AS groups,
           if(is_subject, user_is_bot_by_historical, event_user_is_bot_by_historical) AS bot_by,
           if(is_subject, user_is_temporary, event_user_is_temporary) AS is_temporary,
           if(is_subject, NULL, event_user_registration_timestamp) AS registered
    FROM own_columns(history)
    WHERE event_entity IN ('revision', 'user'))
WHERE user_id > 0
GROUP BY wiki_id, user_id;

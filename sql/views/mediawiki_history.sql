-- The table under the names of the wide monthly one, with the present-day columns beside each row.
CREATE VIEW mediawiki_history AS
WITH accounts AS NOT MATERIALIZED (
    -- The state's own name and first edit may be a revision's whose author has been hidden since.
    SELECT * REPLACE (if(user_text_is_hidden, NULL, user_text) AS user_text)
    FROM user_state LEFT JOIN (
        SELECT wiki_id, event_user_id AS user_id, min(event_timestamp) AS first_visible_edit
        FROM with_later_hidings(history)
        WHERE event_entity = 'revision' AND ('user' IN revision_deleted_parts) IS NOT TRUE
        GROUP BY ALL) USING (wiki_id, user_id)
), traced AS (
    -- A snapshot gives no present to an actor or a page whose history it could not trace.
    SELECT *,
           if(source = 'events' OR event_user_groups_historical IS NOT NULL, event_user_id, NULL)
               AS actor_id,
           source = 'events' OR page_is_deleted IS NOT NULL AS has_page
    FROM uniform(history)
), placed AS (
    -- It may also give one id to a deleted page and to a live one. The state is the live one's.
    SELECT event.*,
           if(has_page AND (source = 'snapshot' AND event.page_is_deleted
                            AND NOT page.page_is_deleted) IS NOT TRUE, page.page_id, NULL)
               IS NOT NULL AS has_state,
           page.page_is_deleted AS is_deleted_now,
           CASE WHEN page_title_historical IS NULL THEN NULL  -- As it is for a suppressed page.
                WHEN has_state THEN page.page_title
                WHEN has_page THEN page_title_historical END AS page_title,
           CASE WHEN has_state THEN page.page_namespace
                WHEN has_page THEN page_namespace_historical END AS page_namespace,
           CASE WHEN has_state THEN page.page_namespace_is_content
                WHEN has_page THEN page_namespace_is_content_historical END
               AS page_namespace_is_content,
           if(has_state, page.page_creation_timestamp, NULL) AS page_creation_timestamp,
           if(has_state, page.page_first_edit_timestamp, NULL) AS page_first_edit_timestamp,
           if(has_state AND NOT is_deleted_now, page.page_is_redirect, NULL) AS page_is_redirect
    FROM traced event
    LEFT JOIN page_state page ON page.wiki_id = event.wiki_id AND page.page_id = event.page_id
)
SELECT event.wiki_id AS wiki_db,
       event.* EXCLUDE (wiki_id, event_meta_id, control_map, row_update_dt, actor_id, has_page,
                        has_state, is_deleted_now, page_title, page_namespace,
                        page_namespace_is_content, page_creation_timestamp,
                        page_first_edit_timestamp, page_is_redirect) REPLACE (
           if(event_entity = 'page' AND source = 'events', is_deleted_now, page_is_deleted)
               AS page_is_deleted,
           -- The wide table has these two values for any actor who is hidden.
           if(event_user_text_historical IS NULL AND event_entity <> 'page',
              coalesce(event_user_is_bot_by_historical, []), event_user_is_bot_by_historical)
               AS event_user_is_bot_by_historical,
           coalesce(event_user_is_cross_wiki, if(event_user_text_historical IS NULL, false, NULL))
               AS event_user_is_cross_wiki,
           coalesce(event.user_is_created_by_self, subject.user_is_created_by_self)
               AS user_is_created_by_self,
           coalesce(event.user_is_created_by_system, subject.user_is_created_by_system)
               AS user_is_created_by_system,
           coalesce(event.user_is_created_by_peer, subject.user_is_created_by_peer)
               AS user_is_created_by_peer),
       if(actor_id IS NOT DISTINCT FROM event_user_id,
          coalesce(actor.user_text, event_user_text_historical), NULL) AS event_user_text,
       actor.user_groups AS event_user_groups,
       actor.user_is_bot_by AS event_user_is_bot_by,
       actor.user_is_created_by_self AS event_user_is_created_by_self,
       actor.user_is_created_by_system AS event_user_is_created_by_system,
       actor.user_is_created_by_peer AS event_user_is_created_by_peer,
       actor.user_creation_timestamp AS event_user_creation_timestamp,
       actor.first_visible_edit AS event_user_first_edit_timestamp,
       page_title, page_namespace, page_namespace_is_content, page_creation_timestamp,
       page_first_edit_timestamp,
       coalesce(subject.user_text, user_text_historical) AS user_text,
       subject.user_groups,
       subject.user_is_bot_by,
       subject.user_registration_timestamp,
       subject.user_creation_timestamp,
       subject.first_visible_edit AS user_first_edit_timestamp,
       page_is_redirect,
       actor.user_blocks AS event_user_blocks,
       subject.user_blocks
FROM placed event
LEFT JOIN accounts actor ON actor.wiki_id = event.wiki_id AND actor.user_id = event.actor_id
LEFT JOIN accounts subject ON subject.wiki_id = event.wiki_id AND subject.user_id = event.user_id;

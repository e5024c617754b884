-- The chosen wikis' revisions, with what each says of its author. A hidden author is nobody, as in
-- a monthly snapshot, though the table may know them.
CREATE OR REPLACE MACRO revisions() AS TABLE
SELECT * EXCLUDE (hides_author),
       if(hides_author OR event_user_id <= 0, NULL, event_user_id) AS author_id,
       if(hides_author, NULL, event_user_text_historical) AS author_name,
       (event_user_is_temporary AND NOT hides_author) IS TRUE AS author_was_temporary,
       ('group' IN event_user_is_bot_by_historical AND NOT hides_author) IS TRUE AS author_was_group_bot,
       ('name' IN event_user_is_bot_by_historical AND NOT hides_author) IS TRUE AS author_was_name_bot
FROM (SELECT *, ('user' IN revision_deleted_parts) IS TRUE AS hides_author
      FROM own_columns(history) WHERE is_chosen(wiki_id) AND event_entity = 'revision');

-- That wiki as rows of MediaWiki's tables, a file for each. It has no texts, which are never read.
CREATE MACRO stamp(t) AS strftime(t, '%Y%m%d%H%M%S');
CREATE MACRO key(title) AS replace(title, ' ', '_');

CREATE TABLE actors AS
SELECT 2 + row_number() OVER (ORDER BY user_id, user_name) AS actor, *
FROM (SELECT user_id, user_name FROM revisions UNION SELECT id, name FROM users);
CREATE VIEW edits AS
SELECT revisions.*, actor, namespace, title, is_deleted
FROM revisions JOIN pages ON pages.id = page JOIN actors USING (user_name);

COPY (SELECT id AS user_id, name AS user_name, '' AS user_password, '' AS user_newpassword,
             '' AS user_email, stamp(time) AS user_touched, user_touched AS user_registration
      FROM users) TO 'user.jsonl';
COPY (SELECT id AS ug_user, 'bot' AS ug_group FROM users WHERE is_bot) TO 'user_groups.jsonl';
COPY (SELECT actor AS actor_id, user_id AS actor_user, user_name AS actor_name FROM actors) TO 'actor.jsonl';
COPY (SELECT id AS page_id, namespace AS page_namespace, key(title) AS page_title, 0.5 AS page_random,
             stamp(last_time) AS page_touched, latest AS page_latest, 0 AS page_len
      FROM pages WHERE NOT is_deleted) TO 'page.jsonl';
COPY (SELECT id AS rev_id, page AS rev_page, 1 AS rev_comment_id, actor AS rev_actor,
             stamp(time) AS rev_timestamp, is_minor AS rev_minor_edit, size AS rev_len,
             parent AS rev_parent_id, sha1 AS rev_sha1
      FROM edits WHERE NOT is_deleted) TO 'revision.jsonl';
COPY (SELECT id AS ar_rev_id, page AS ar_page_id, 1 AS ar_comment_id, actor AS ar_actor,
             stamp(time) AS ar_timestamp, is_minor AS ar_minor_edit, size AS ar_len,
             parent AS ar_parent_id, sha1 AS ar_sha1, namespace AS ar_namespace, key(title) AS ar_title
      FROM edits WHERE is_deleted) TO 'archive.jsonl';
COPY (SELECT id AS log_id, type AS log_type, action AS log_action, stamp(time) AS log_timestamp,
             actor AS log_actor, namespace AS log_namespace, key(title) AS log_title,
             page AS log_page, 1 AS log_comment_id, parameters AS log_params
      FROM entries JOIN actors USING (user_name)) TO 'logging.jsonl';

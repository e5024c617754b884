-- A made-up wiki of $revisions revisions over ten years. Ids go on from those of a new MediaWiki.
CREATE MACRO draw(id, purpose) AS hash(hash(id) // 2 + hash(purpose) // 2) / 2 ** 64;
CREATE MACRO moment(n) AS
TIMESTAMP '2015-12-01' + to_seconds(n * 315000000 // $revisions);
CREATE MACRO php(text) AS format('s:{}:"{}";', strlen(text), text);
CREATE MACRO prefix(namespace) AS ['', 'Talk:', 'User:'][namespace + 1];

CREATE TABLE users AS
SELECT n + 3 AS id, moment(n * 20) AS time, 'Editor ' || id AS first_name,
       if(draw(id, 'rename') < 0.01, 'Renamed ' || id, first_name) AS name,
       draw(id, 'rights') < 0.01 AS is_bot, draw(id, 'block') < 0.05 AS is_blocked
FROM range($revisions // 20) numbers(n);

CREATE TABLE revisions AS
WITH drawn AS (
    SELECT n + 2 AS id, moment(n) + INTERVAL 5 SECOND AS time,
           floor($revisions / 12 * draw(n, 'page') ** 3) AS lot,
           if(draw(n, 'address') < 0.15, NULL, 3 + floor(n // 20 * draw(n, 'user') ** 3))::BIGINT AS user_id
    FROM range($revisions) numbers(n)
), chained AS (
    SELECT id, time, user_id, 1 + dense_rank() OVER (ORDER BY lot) AS page,
           row_number() OVER history AS place, lag(id, 1, 0) OVER history AS parent,
           if(draw(id, 'revert') < 0.05, lag(id, 2, id) OVER history, id) AS content
    FROM drawn WINDOW history AS (PARTITION BY lot ORDER BY id))
SELECT chained.* EXCLUDE (content), coalesce(name, '192.0.2.' || chained.id % 250) AS user_name,
       '0' || md5(content::VARCHAR)[:30] AS sha1, (draw(content, 'size') * 9000)::INT AS size,
       draw(chained.id, 'minor') < 0.2 AS is_minor, content <> chained.id AS is_revert
FROM chained LEFT JOIN users ON users.id = user_id;

CREATE TABLE pages AS
SELECT page AS id, (draw(page, 'namespace') ** 4 * 2)::INT AS namespace,
       'Subject ' || page AS first_title, count(*) > 1 AND draw(page, 'move') < 0.03 AS is_moved,
       if(is_moved, first_title || ' (moved)', first_title) AS title,
       count(*) < 100 AND draw(page, 'delete') < 0.1 AS is_deleted,
       max(revisions.id) AS latest, max(time) AS last_time
FROM revisions GROUP BY page;

-- The first account is the administrator.
CREATE TABLE entries AS
WITH edits AS NOT MATERIALIZED (
    SELECT revisions.*, namespace, first_title, title, is_moved FROM revisions JOIN pages ON pages.id = page
), happened(time, type, action, user_id, user_name, namespace, title, page, parameters) AS (
    SELECT time, 'create', 'create', user_id, user_name, namespace, first_title, page,
           format('a:1:{{{}i:{};}}', php('associated_rev_id'), id)
    FROM edits WHERE place = 1
    UNION ALL
    SELECT time, 'move', 'move', user_id, user_name, namespace, first_title, page,
           format('a:3:{{{}i:{};}}', php('4::target') || php(prefix(namespace) || title)
                  || php('5::noredir') || php('1') || php('associated_rev_id'), id)
    FROM edits WHERE place = 2 AND is_moved
    UNION ALL
    SELECT time + INTERVAL 1 SECOND, 'patrol', 'patrol', 3, NULL, namespace, title, page,
           format('a:3:{{{}i:{};{}i:{};{}i:0;}}', php('4::curid'), id, php('5::previd'), parent, php('6::auto'))
    FROM edits WHERE place > 1 AND draw(id, 'patrol') < 0.15
    UNION ALL
    SELECT last_time + INTERVAL 2 SECOND, 'delete', 'delete', 3, NULL, namespace, title, id, 'a:0:{}'
    FROM pages WHERE is_deleted
    UNION ALL
    SELECT time, 'newusers', 'create', id, name, 2, name, 0, format('a:1:{{{}i:{};}}', php('4::userid'), id)
    FROM users
    UNION ALL
    SELECT time + INTERVAL 1 DAY, 'renameuser', 'renameuser', 3, NULL, 2, first_name, 0,
           format('a:2:{{{}}}', php('4::olduser') || php(first_name) || php('5::newuser') || php(name))
    FROM users WHERE name <> first_name
    UNION ALL
    SELECT time + INTERVAL 2 DAY, 'rights', 'rights', 3, NULL, 2, name, 0,
           format('a:2:{{{}a:0:{{}}{}a:1:{{i:0;{}}}}}', php('4::oldgroups'), php('5::newgroups'), php('bot'))
    FROM users WHERE is_bot
    UNION ALL
    SELECT time + INTERVAL 2 DAY, 'block', 'block', 3, NULL, 2, name, 0,
           format('a:2:{{{}}}', php('5::duration') || php('1 hour') || php('6::flags') || php(''))
    FROM users WHERE is_blocked)
SELECT 1 + row_number() OVER (ORDER BY time, type, title) AS id,
       * REPLACE (coalesce(user_name, (SELECT name FROM users WHERE id = 3)) AS user_name)
FROM happened;

COPY (
    SELECT count(*) FILTER (NOT is_deleted) AS live, sum(size) FILTER (NOT is_deleted)::BIGINT AS live_bytes,
           count(*) AS revisions, sum(size)::BIGINT AS bytes,
           (SELECT count(*) FROM entries) AS entries, (SELECT count(*) FROM users) AS users,
           (SELECT count(*) FROM entries WHERE type = 'move') AS moves,
           (SELECT count(*) FROM entries WHERE type = 'renameuser') AS renames
    FROM revisions JOIN pages ON pages.id = page
) TO 'counts.json';

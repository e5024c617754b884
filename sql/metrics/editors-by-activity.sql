-- Editors by type, and by how many edits they made in the period.
--
-- As on Wikistats, deleted edits are left out, so past figures sink over time. All namespaces
-- count. An editor is a present user name or an IP address, and the type is the first that fits of
-- anonymous (with temporary accounts), group bot, name bot and user.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Wikistats_metrics/Editors
-- Filters: namespace, tag, editor-type
WITH made AS (FROM live_edits_by_author())
SELECT period, wiki, editor_type,
       count(*) AS editors,
       count(*) FILTER (made < 5) AS with_1_to_4,
       count(*) FILTER (made BETWEEN 5 AND 24) AS with_5_to_24,
       count(*) FILTER (made BETWEEN 25 AND 99) AS with_25_to_99,
       count(*) FILTER (made >= 100) AS with_100_or_more
FROM (SELECT period, wiki_of(wiki_id) AS wiki, editor_type, editor, sum(made) AS made
      FROM attributed(made) WHERE editor IS NOT NULL GROUP BY ALL)
GROUP BY ALL

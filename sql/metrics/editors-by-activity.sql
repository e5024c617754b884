-- Editors by type, and by how many edits they made in the period.
--
-- As on Wikistats, edits to pages that are now deleted are left out, so past figures sink over
-- time. All namespaces count. An editor is a current user name or an IP address, and the type is
-- the first that fits of anonymous (with temporary accounts), group bot, name bot and user.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Wikistats_metrics/Editors
SELECT period, editor_type,
       count(*) AS editors,
       count(*) FILTER (made < 5) AS with_1_to_4,
       count(*) FILTER (made BETWEEN 5 AND 24) AS with_5_to_24,
       count(*) FILTER (made BETWEEN 25 AND 99) AS with_25_to_99,
       count(*) FILTER (made >= 100) AS with_100_or_more
FROM (
    SELECT period_of(event_timestamp) AS period, editor_type, editor, count(*) AS made
    FROM counted_edits
    WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp)
      AND editor_type <> 'hidden' AND revision_is_deleted_by_page_deletion IS NOT TRUE
    GROUP BY ALL)
GROUP BY period, editor_type

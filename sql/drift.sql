-- How the table's events rows differ from a snapshot's rows of the same wikis and time.
--
-- The program defines `rebuild`, the snapshot's rows; `compared`, each wiki with the end of its
-- baseline; snapshot_end(); and differences(a, b), the columns in which two rows disagree.
WITH fresh AS NOT MATERIALIZED (
    FROM respelled(history) SEMI JOIN compared USING (wiki_id)
    WHERE source = 'events' AND event_timestamp < snapshot_end()
), starts AS (
    SELECT wiki_id, coalesce(any_value(baseline_end), min(event_timestamp)) AS start
    FROM fresh JOIN compared USING (wiki_id) GROUP BY wiki_id
), backdated AS (
    SELECT wiki_id, revision_id FROM fresh JOIN starts USING (wiki_id)
    WHERE event_entity = 'revision' AND event_timestamp < start
), rebuilt AS NOT MATERIALIZED (
    SELECT candidate.* FROM respelled(rebuild) candidate
    JOIN starts USING (wiki_id) LEFT JOIN backdated USING (wiki_id, revision_id)
    WHERE event_timestamp >= start OR backdated.revision_id IS NOT NULL
), pairs AS (
    SELECT ours, theirs
    FROM (FROM fresh WHERE event_entity = 'revision') ours
    FULL JOIN (FROM rebuilt WHERE event_entity = 'revision') theirs USING (wiki_id, revision_id)
    UNION ALL
    -- A snapshot's page and user rows have no key, so rows that are alike pair off in order.
    SELECT ours, theirs
    FROM (SELECT ours, likeness(ours) AS likeness,
                 row_number() OVER (PARTITION BY likeness ORDER BY page_title_historical) AS turn
          FROM fresh ours WHERE event_entity <> 'revision')
    FULL JOIN (SELECT theirs, likeness(theirs) AS likeness,
                      row_number() OVER (PARTITION BY likeness ORDER BY page_title_historical) AS turn
               FROM rebuilt theirs WHERE event_entity <> 'revision') USING (likeness, turn)
), verdicts AS (
    SELECT coalesce(ours.event_entity, theirs.event_entity) AS entity,
           coalesce(ours.wiki_id, theirs.wiki_id) AS wiki,
           coalesce(ours.revision_id, theirs.revision_id, ours.page_id, theirs.page_id,
                    ours.user_id, theirs.user_id) AS id,
           coalesce(ours.event_type, theirs.event_type) AS type,
           CASE WHEN theirs.wiki_id IS NULL THEN 'only_in_events'
                WHEN ours.wiki_id IS NULL THEN 'only_in_snapshot' END AS absence,
           if(absence IS NULL, differences(ours, theirs), []) AS found
    FROM pairs
), findings AS (
    SELECT entity, wiki, id, type, unnest(list_prepend(
        {name: coalesce(absence, if(len(found) = 0, 'identical', 'different')),
         events: NULL::VARCHAR, snapshot: NULL::VARCHAR}, found), recursive := true)
    FROM verdicts
)
SELECT entity, name, count(*) AS rows,
       min_by({wiki: wiki, id: id, type: type, events: events, snapshot: snapshot},
              (wiki, id, type), 3) AS examples
FROM findings
GROUP BY entity, name
ORDER BY entity, rows DESC, name

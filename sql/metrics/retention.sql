-- The share of new editors who come back in their second 30 days.
--
-- The cohort is the permanent accounts, not created automatically, that edited in their first 30
-- days. Retained are those that also edited from day 30 up to, but not on, day 60. Each wiki's
-- account counts apart, in the period of its creation; the Foundation reports it two months later.
--
-- Source: https://github.com/wikimedia-research/movement-metrics (queries/new_editor_retention.sql)
-- Needs: user_change
-- Window: 60 days
SELECT period,
       count(*) AS cohort,
       count(*) FILTER (came_back) AS retained,
       round(retained / cohort, 4) AS retention
FROM (
    SELECT wiki_id, user_id, period, bool_or(day >= 30) AS came_back
    FROM (
        SELECT account.wiki_id, account.user_id, period_of(user_creation_timestamp) AS period,
               seconds_between(user_creation_timestamp, event_timestamp) / 86400 AS day
        FROM users account
        JOIN respelled(history) edit
          ON edit.wiki_id = account.wiki_id AND edit.event_user_id = account.user_id
        WHERE is_chosen(account.wiki_id) AND is_chosen(edit.wiki_id)
          AND is_in_range(user_creation_timestamp) AND event_entity = 'revision'
          AND NOT account.user_is_created_by_system AND NOT account.user_is_temporary)
    WHERE day < 60
    GROUP BY ALL HAVING bool_or(day < 30))
GROUP BY period

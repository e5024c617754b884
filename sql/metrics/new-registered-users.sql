-- Accounts that their owners registered.
--
-- Not those that someone else created, those created automatically for a user of another wiki, or
-- temporary ones.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Newly_registered_user
-- Needs: user_change
SELECT period_of(event_timestamp) AS period,
       count(DISTINCT (wiki_id, user_id)) AS new_registered_users
FROM own_columns(history)
WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp)
  AND event_entity = 'user' AND event_type = 'create'
  AND user_is_created_by_self AND user_is_temporary IS NOT TRUE
GROUP BY period

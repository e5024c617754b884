-- Accounts that their owners registered.
--
-- Not those that someone else created, those created automatically for a user of another wiki, or
-- temporary ones. An account counts at its earliest trace, which an import can put before its
-- registration.
--
-- Source: https://meta.wikimedia.org/wiki/Research:Newly_registered_user
-- Needs: user_change
SELECT period_of(started) AS period, wiki_of(wiki_id) AS wiki, count(*) AS new_registered_users
FROM (SELECT wiki_id,
             least(user_registration_timestamp, user_creation_timestamp, user_first_edit_timestamp)
                 AS started
      FROM user_state
      WHERE is_chosen(wiki_id) AND user_is_created_by_self AND user_is_temporary IS NOT TRUE)
WHERE is_in_range(started)
GROUP BY ALL

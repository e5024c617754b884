"""The macro `masked`, on rows made up in SQL."""


def test_a_move_within_five_seconds_of_a_hidden_author_hides_its_actor(march):
    """Page n has hidden authors at n and at 2n half seconds, and a move at every half second."""
    moves = march.sql("""
        CREATE TABLE made AS FROM history LIMIT 0;
        INSERT INTO made BY NAME
        SELECT 'wiki' AS wiki_id, page AS page_id, 'Alice' AS event_user_text_historical,
               TIMESTAMPTZ '2026-03-01' + to_milliseconds(500 * tick) AS event_timestamp,
               kind.* EXCLUDE (is_move)
        FROM range(1, 45) pages(page), range(-15, 105) ticks(tick),
             (VALUES (true, 'page', 'move', NULL, NULL), (false, 'revision', 'create', 1, ['user']))
             kind(is_move, event_entity, event_type, revision_parent_id, revision_deleted_parts)
        WHERE is_move OR tick IN (page, 2 * page);
        SELECT page_id, event_user_text_historical IS NULL AS is_hidden,
               epoch(event_timestamp - TIMESTAMPTZ '2026-03-01') AS second
        FROM masked(made) WHERE event_type = 'move'""")
    assert len(moves) == 44 * 120
    for move in moves:
        distances = [abs(move["second"] - time) for time in (move["page_id"] / 2, move["page_id"])]
        assert move["is_hidden"] == (min(distances) <= 5), move

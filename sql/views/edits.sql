-- One row for each revision, with its editor's current name and Wikistats' type of editor.
CREATE VIEW edits AS
WITH visible AS (FROM uniform(history))
FROM with_editors(visible);

-- When an account was created. Until a user event tells how, its registration stands in.
CREATE OR REPLACE MACRO creation_of(logged, by_self, registered) AS
coalesce(logged, if(by_self IS NULL, registered, NULL));

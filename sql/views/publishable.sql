-- Every row, without what the wikis have hidden.
CREATE VIEW publishable AS FROM masked(history);

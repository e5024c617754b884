#include "query/text.h"

#include <gtest/gtest.h>

namespace mwhist::query {
namespace {

TEST(SqlText, SplitsWhereDuckDbDoes) {
  using Texts = std::vector<std::string_view>;
  for (const auto& [script, expected] : std::vector<std::pair<std::string_view, Texts>>{
           {"a ';' \";\" /* ; /* ; */ ; */; ;b", {"a ';' \";\" /* ; /* ; */ ; */", "b"}},
           {"$x$;$x$ $$;$$;b", {"$x$;$x$ $$;$$", "b"}},
           {"SELECT 1 AS a$x$;b", {"SELECT 1 AS a$x$", "b"}},
           {"SELECT $1$;b", {"SELECT $1$", "b"}},
           {"a -- ;\r;b", {"a -- ;\r", "b"}},
           {"E'\\';';b", {"E'\\';'", "b"}},
           {"E'a' -- goes on\n '\\';';b", {"E'a' -- goes on\n '\\';'", "b"}},
           {"E'a' '\\';b", {"E'a' '\\'", "b"}},
       }) {
    Texts found;
    for (const SqlStatement& statement : SplitStatements(script)) found.push_back(statement.text);
    EXPECT_EQ(found, expected) << script;
  }
}

TEST(SqlText, SeesADottedNameThroughBlanksAndComments) {
  for (const char* script : {"FROM history.files", "FROM history . \"Files\"",
                             "FROM history./* a.b */ -- c\nfiles", "FROM query('FROM h.files')"}) {
    EXPECT_TRUE(MayMentionPart(script, "files")) << script;
  }
  for (const char* script : {"FROM files", "FROM history.refs AS files", "FROM history."}) {
    EXPECT_FALSE(MayMentionPart(script, "files")) << script;
  }
}

}  // namespace
}  // namespace mwhist::query

#include "sources/xml/dump_parser.h"

#include <gmock/gmock.h>

#include <array>
#include <utility>

#include "sources/xml/log_parameters.h"

namespace mwhist::sources::xml {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Optional;

class FlagSink final : public DumpSink {
 public:
  void Add(const Site& /*site*/) override {}
  void Add(const model::RevisionRecord& revision) override {
    flags.push_back(revision.page_is_redirect);
  }
  void Add(const model::LogRecord& /*entry*/, bool /*is_understood*/) override {}

  std::vector<std::optional<bool>> flags;
};

TEST(XmlDump, ARedirectMarksAllRevisionsOfItsPageAndNoOthers) {
  const auto revision = [](int id) {
    return fmt::format(
        "<revision><id>{}</id><timestamp>2026-01-01T00:00:00Z</timestamp></revision>", id);
  };
  std::string text =
      fmt::format(R"(<mediawiki><page><title>A</title><id>1</id><redirect title="B"/>{}{}</page>)"
                  "<page><title>B</title><id>2</id>{}</page>"
                  "<page><title>C</title><id>3</id><redirect />{}</page></mediawiki>",
                  revision(1), revision(2), revision(3), revision(4));
  FlagSink sink;
  ParseDump("dump.xml", [&] { return std::exchange(text, {}); }, std::array<DumpSink*, 1>{&sink});
  EXPECT_THAT(sink.flags, ElementsAre(true, true, std::nullopt, true));
}

TEST(XmlDump, ABlockHasItsFlagsUnlessItsEndIsUnreadable) {
  const auto flags = [](std::string_view parameters) {
    model::LogRecord entry{.type = "block", .action = "block", .title = model::Title{2, "A"}};
    ReadLogParameters(parameters, Titles(), entry);
    return entry.block_flags;
  };
  EXPECT_THAT(flags(R"(a:2:{s:11:"5::duration";s:5:"1 day";s:8:"6::flags";s:7:"noemail";})"),
              Optional(ElementsAre("noemail")));
  EXPECT_THAT(flags("infinite\nnocreate,noautoblock"),
              Optional(ElementsAre("nocreate", "noautoblock")));
  EXPECT_THAT(flags("24 hours"), Optional(IsEmpty()));
  EXPECT_EQ(flags("next Monday\nnocreate"), std::nullopt);
}

}  // namespace
}  // namespace mwhist::sources::xml

#include "model/site.h"

#include <gtest/gtest.h>

namespace mwhist::model {
namespace {

TEST(Site, AnyUsualAddressGivesThatOfThePages) {
  const std::map<std::string, std::string> patterns = {
      {"https://a.org/wiki/Main_Page", "https://a.org/wiki/$1"},
      {"https://a.org/wiki/Project:Start/de#top", "https://a.org/wiki/$1"},
      {"https://a.org/wiki/index.php/Start/de", "https://a.org/wiki/index.php/$1"},
      {"https://a.org/view/Start", "https://a.org/view/$1"},
      {"http://a.org:8080/w/index.php?title=A/b", "http://a.org:8080/w/index.php?title=$1"},
      {"HTTPS://me:secret@a.org/w/api.php?token=1", "https://a.org/w/index.php?title=$1"},
      {"https://a.org", "https://a.org/?title=$1"},
      {"https://a.org/docs/", "https://a.org/docs/?title=$1"},
      {"https://a.org/$1/view", "https://a.org/$1/view"}};
  for (const auto& [address, pattern] : patterns) {
    EXPECT_EQ(PageUrlPattern(address), pattern);
    EXPECT_EQ(PageUrlPattern(pattern), pattern);
  }
}

TEST(Site, OnlyAWebAddressWithAFixedHostIsTaken) {
  for (const char* address : {"", "https", "a.org/wiki/A", "//a.org/wiki/A", "javascript://a.org/",
                              "https:///wiki/A", "https://$1.org/", "https://a.org/a b"}) {
    EXPECT_EQ(PageUrlPattern(address), "") << address;
  }
}

}  // namespace
}  // namespace mwhist::model

#include "cli/wiki_options.h"

#include "base/error.h"
#include "base/text.h"

namespace mwhist::cli {

Option WikiOptions::Declare(Command& command) {
  command.Value("--contact", "TEXT", contact,
                "Your e-mail address or page, for the User-Agent, as Wikimedia asks");
  command.Value("--requests-per-minute", "N", requests_per_minute,
                "The most to ask of a wiki's API [300; for Wikimedia, its limits]");
  return command.Value("--api", "[WIKI=]URL", apis,
                       "Any address of the wiki, in place of the one that its name gives");
}

std::map<std::string, std::string> WikiOptions::Named(const store::Wikis& wikis) const {
  std::map<std::string, std::string> named;
  for (const std::string& text : apis) {
    const std::size_t mark = text.find_first_of("=:/.");
    if (mark != std::string::npos && text[mark] == '=') {
      const std::string wiki = LowerCase(text.substr(0, mark));
      if (!wikis.empty() && !wikis.contains(wiki)) {
        throw UsageError("--api names {}, which is not among those of --wiki", wiki);
      }
      named[wiki] = text.substr(mark + 1);
    } else if (wikis.size() == 1 && apis.size() == 1) {
      named[*wikis.begin()] = text;
    } else {
      throw UsageError("say which wiki --api is for: give one --wiki, or write --api WIKI=URL");
    }
  }
  return named;
}

sources::WikiApiOptions WikiOptions::WithoutLogin(std::string address) const {
  if (requests_per_minute && !(*requests_per_minute > 0)) {
    throw UsageError("--requests-per-minute must be above 0");
  }
  return {.address = std::move(address),
          .contact = contact,
          .requests_per_minute = requests_per_minute};
}

sources::WikiApiOptions WikiOptions::For(std::string address) const {
  sources::WikiApiOptions options = WithoutLogin(std::move(address));
  options.login = sources::BotPasswordFromEnvironment();
  if (options.login && apis.size() > 1) {
    throw UsageError("MWHIST_WIKI_PASSWORD is one wiki's, so give only one --api, or unset it");
  }
  return options;
}

}  // namespace mwhist::cli

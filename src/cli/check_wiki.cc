#include "cli/check_wiki.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/unknown_name.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "load/wiki_check/wiki_check.h"

namespace mwhist::cli {
namespace {

constexpr std::int64_t kDefaultSample = 300;
constexpr std::int64_t kLargestSample = 100'000;
constexpr std::int64_t kLargestSeed = 999'999'999;
constexpr std::size_t kDifferencesShown = 20;

struct WikiToCheck {
  std::string name;
  sources::WikiApiOptions api;
  bool is_named = false;  // Its address is on the command line.
};

// A name from the table's rows alone never leads to a request.
std::vector<WikiToCheck> WikisToCheck(const WikiCheckOptions& options,
                                      const store::Ledger& ledger) {
  store::Wikis wikis = options.wikis;
  if (wikis.empty() && !options.client.apis.empty() && ledger.wikis.size() == 1) {
    wikis.insert(ledger.wikis.begin()->first);
  }
  const std::map<std::string, std::string> named = options.client.Named(wikis);
  if (wikis.empty()) wikis.insert_range(named | std::views::keys);
  if (wikis.empty()) wikis.insert_range(ledger.crawls | std::views::keys);
  if (wikis.empty()) {
    throw UsageError(
        "no wiki of this table was read through its API; name one of Wikimedia's with --wiki, or "
        "give any other's address with --api");
  }
  std::vector<WikiToCheck> chosen;
  for (const std::string& wiki : wikis) {
    if (!ledger.wikis.contains(wiki)) throw UnknownName("wiki", wiki, ledger.WikiNames());
    if (const auto address = named.find(wiki); address != named.end()) {
      chosen.push_back({wiki, options.client.For(address->second), true});
      continue;
    }
    const auto crawl = ledger.crawls.find(wiki);
    const std::optional<std::string> address =
        crawl != ledger.crawls.end() ? crawl->second.api_url : sources::WikimediaApiOf(wiki);
    if (!address)
      throw UsageError("{} is not one of Wikimedia's; give its address with --api", wiki);
    chosen.push_back({wiki, options.client.WithoutLogin(*address)});
  }
  return chosen;
}

std::string RemedyFor(const std::string& wiki, const std::string& api_url,
                      const store::Ledger& ledger) {
  if (ledger.SnapshotOf(wiki)) {
    return fmt::format(
        "Run `mwhist sync --wiki {} --api {} --recheck`, and reconcile the next monthly snapshot "
        "for what that leaves.",
        wiki, api_url);
  }
  return fmt::format("Run `mwhist sync {} --wiki {} --recheck`.", api_url, wiki);
}

load::WikiCheck CheckOneWiki(const store::HistoryTable& table, const WikiToCheck& wiki,
                             load::WikiCheckRequest request, const Runtime& runtime) {
  request.wiki = wiki.name;
  sources::WikiApi api(wiki.api, runtime);
  try {
    return load::CheckAgainstWiki(table, request, api, runtime);
  } catch (const Error& error) {
    if (error.cause() != Cause::kRefused || wiki.is_named) throw;
    throw Failure(Cause::kRefused, "{}. To log in, also give the address with --api", error.what());
  }
}

std::string WikiCheckText(const std::string& wiki, const load::WikiCheck& check,
                          const std::string& remedy) {
  std::string text;
  for (const load::RevisionDifference& fault : check.faults | std::views::take(kDifferencesShown)) {
    text += fmt::format("fault ({}): revision {} of {}\n  {}\n", fault.kind, fault.revision_id,
                        wiki, Printable(fault.problem));
  }
  if (check.faults.size() > kDifferencesShown) {
    text += fmt::format("... and {} more; --json lists all.\n",
                        FormatCount(std::ssize(check.faults) - kDifferencesShown));
  }
  if (!check.faults.empty()) text += Printable(remedy) + "\n\n";
  return text +
         FormatColumns({{"Wiki", fmt::format("{}, at {}", wiki, check.api_url)},
                        {"Compared", fmt::format("{} of the table, and {} of the wiki",
                                                 FormatCount(check.sampled, "revision"),
                                                 FormatCount(check.looked_up, "id"))},
                        {"Changed since",
                         fmt::format("{}, after {}", FormatCount(check.changed_since, "revision"),
                                     FormatTimestamp(check.known_until))},
                        {"Not shown", FormatCount(check.unverified, "deleted revision")}});
}

}  // namespace

void WikiCheckOptions::Declare(Command& command) {
  const Option against =
      command.Flag("--against-wiki", is_wanted, "Instead, compare a sample with the live wiki");
  command.List("--wiki", "NAME", wikis, "Compare these [those that sync read through their API]")
      .Needs(against);
  command.Value("--sample", "N", sample, "How many revisions of each to compare [300]")
      .Needs(against);
  command.Value("--seed", "N", seed, "Repeats an earlier sample [a new one]").Needs(against);
  client.Declare(command).Needs(against);
}

void RunWikiCheck(const WikiCheckOptions& options, Session& session) {
  const store::Workspace workspace = session.OpenWorkspace();
  const load::WikiCheckRequest request{.sample = options.sample.value_or(kDefaultSample),
                                       .seed = options.seed.value_or(static_cast<std::int64_t>(
                                           workspace.runtime.random() % kLargestSeed))};
  if (request.sample < 1 || request.sample > kLargestSample) {
    throw UsageError("--sample must be from 1 to {}", FormatCount(kLargestSample));
  }
  if (request.seed < 0 || request.seed > kLargestSeed) {
    throw UsageError("--seed must be from 0 to {}", kLargestSeed);
  }
  const store::HistoryTable table = store::HistoryTable::Open(workspace.catalog, workspace.table);

  std::string text;
  Json wikis = Json::object();
  Json findings = Json::array();
  for (const WikiToCheck& wiki : WikisToCheck(options, table.ledger)) {
    const load::WikiCheck check = CheckOneWiki(table, wiki, request, workspace.runtime);
    const std::string remedy = RemedyFor(wiki.name, check.api_url, table.ledger);
    text += WikiCheckText(wiki.name, check, remedy);
    wikis[wiki.name] = {{"api", check.api_url},
                        {"known_until", FormatTimestamp(check.known_until)},
                        {"sampled", check.sampled},
                        {"looked_up", check.looked_up},
                        {"changed_since", check.changed_since},
                        {"not_shown", check.unverified}};
    for (const load::RevisionDifference& fault : check.faults) {
      findings.push_back({{"severity", "fault"},
                          {"kind", fault.kind},
                          {"wiki", wiki.name},
                          {"revision_id", fault.revision_id},
                          {"problem", fault.problem},
                          {"remedy", remedy}});
    }
  }
  const std::string name = workspace.table.ToString();
  text += fmt::format("{} {} in the sample of --seed {}.\n", name,
                      findings.empty() ? "agrees with the wiki"
                                       : "has " + FormatCount(std::ssize(findings), "fault"),
                      request.seed);
  session.Print({{"table", name},
                 {"snapshot_id", table.rows.metadata().HeadId()},
                 {"ok", findings.empty()},
                 {"seed", request.seed},
                 {"wikis", wikis},
                 {"findings", findings}},
                text);
  session.exit_code = findings.empty() ? 0 : 1;
}

}  // namespace mwhist::cli

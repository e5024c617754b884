#pragma once

// A polite client of one wiki's Action API.

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "model/rebuild/records.h"
#include "model/site.h"

namespace mwhist::sources {

struct BotPassword {
  std::string user;  // Such as `Example@mwhist`.
  std::string password;
};

struct WikiApiOptions {
  // Any address of the wiki. One that ends in `api.php` takes no request to resolve.
  std::string address;
  std::string contact;  // The operator's, for the User-Agent.
  std::optional<BotPassword> login;
  // Unset for the default of the wiki's host. Wikimedia's limits are never exceeded.
  std::optional<double> requests_per_minute;
};

struct WikiSite {
  std::string id;  // Its database name.
  model::Site names;
  std::string api_url;
  std::map<std::int32_t, bool> namespaces;  // Whether each holds content.
  std::string user_prefix;                  // Such as `User:`.
  // By its statistics, which are rough.
  std::int64_t edits = 0;
  std::int64_t users = 0;
  bool shows_deleted_revisions = true;
  // The right `deletedhistory`. Without it, `revids` finds no deleted revision (`titles` does), and
  // a deleted revision's comment counts as hidden just if its text and its author are suppressed.
  bool shows_deleted_history = false;
  bool has_central_ids = false;
  // How many rows a list gives at once, and how many ids or titles a request may name.
  int rows_per_request = 500;
  int ids_per_request = 50;
  Timestamp now;  // By its clock.
};

using ApiParameters = std::map<std::string, std::string>;

// What `prop=info` says of a live page.
struct PageInfo {
  std::int64_t id = 0;
  std::int64_t latest_revision_id = 0;
  bool is_redirect = false;

  bool operator==(const PageInfo&) const = default;
};

struct ApiAnswer {
  Timestamp now;                                 // By the wiki's clock, in whole seconds.
  std::vector<model::RevisionRecord> revisions;  // Live and deleted, from whichever module.
  std::vector<model::LogRecord> log;
  std::vector<model::UserRecord> users;
  std::vector<PageInfo> pages;
  std::vector<std::int64_t> recent_changes;  // Their revisions' ids.
  ApiParameters continuation;                // To send with the same request. Empty at the end.
};

// It makes one request at a time, and is for one thread. Its first use finds the API, logs in and
// reads the site's description. It throws an Error that names the cause if the wiki is down,
// private, too old or not a wiki, and Interrupted when asked to stop.
class WikiApi {
 public:
  WikiApi(WikiApiOptions options, const Runtime& runtime);
  ~WikiApi();

  const WikiSite& Site();

  // One `action=query`. For each of these modules that `list` or `prop` names, it adds the
  // properties to ask for and, where allowed and not given, the greatest limit: allrevisions,
  // alldeletedrevisions, logevents, allusers, users, recentchanges; revisions, deletedrevisions.
  // It leaves out those that the wiki does not show. Missing pages, ids and users give no record.
  ApiAnswer Query(ApiParameters parameters);

  // A title as the API takes it.
  std::string FullTitle(const model::Title& title);

  std::int64_t requests() const;
  // How long so many would take, by its pace and the answers so far.
  std::chrono::seconds Estimate(std::int64_t requests) const;

 private:
  class Client;
  std::unique_ptr<Client> client_;
};

// Makes a query of `list=allrevisions` give the info of those revisions' pages too, at no further
// request. Requires a query that names no pages.
ApiParameters WithPageInfo(ApiParameters query);

// Titles or names as one parameter's value. A `|` inside one does not split it.
std::string JoinApiValues(const std::vector<std::string>& values);

// From MWHIST_WIKI_USER and MWHIST_WIKI_PASSWORD. Throws a usage error if only one is set.
std::optional<BotPassword> BotPasswordFromEnvironment();

// Such as `https://simple.wikipedia.org/w/api.php` for `simplewiki`. Nothing for a name that is not
// of Wikimedia's kind.
std::optional<std::string> WikimediaApiOf(std::string_view wiki);

}  // namespace mwhist::sources

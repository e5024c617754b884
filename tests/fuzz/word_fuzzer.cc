// The parsers of single words: times, quantities, addresses and the names of dump files. The first
// byte chooses among them.

#include <string>

#include "base/time.h"
#include "base/units.h"
#include "fuzzer.h"
#include "io/uri.h"
#include "sources/baseline/file_names.h"

namespace mwhist::fuzz {
namespace {

void TryTime(std::string_view text) {
  if (const auto day = ParseDay(text)) Require(FormatDay(*day) == text);
  if (const auto month = ParseMonth(text)) Require(FormatMonth(*month) == text);
  const std::optional<Timestamp> time = ParseTimestamp(text);
  // A zone can take a time out of the years that have four digits.
  if (time && *time >= FirstDay(std::chrono::year(0) / 1) &&
      *time < EndOf(std::chrono::year(9999) / 12)) {
    Require(ParseTimestamp(FormatTimestamp(*time)) == time);
  }
}

void TryCutoff(std::string_view text) {
  constexpr Timestamp kNow = FirstDay(std::chrono::year(2026) / 3) + std::chrono::days(30);
  const Cutoff cutoff = ParseCutoff(text);
  Require(cutoff.time || cutoff.At(kNow) <= kNow);
}

void TryAddress(std::string_view text) {
  if (text.contains('\0')) return;  // No argument or path holds one.
  std::string address = "s3://b?k=" + io::Escape(text);
  Require(Succeeds([&] { Require(io::TakeQuery(address).at("k") == text); }));
  address = text;
  Succeeds([&] { io::TakeQuery(address); });
  if (!io::IsRemote(text)) return;
  const io::Uri uri = io::Uri::Parse(text);
  Require(text.substr(uri.scheme.size()) == "://" + uri.authority + uri.path);
}

void TryFileName(const std::filesystem::path& file) {
  const sources::FileName name = sources::ParseFileName(file);
  Require(file.filename().string().starts_with(name.stem) && name.stem.contains(name.wiki));
  Require(!name.bucket || (name.bucket->first.ok() && name.bucket->first <= name.bucket->last));
  sources::HiveValues(file);
  sources::IsCompanionFile(file);
  sources::IsNamedAsData(file);
}

}  // namespace

void Try(std::string_view input) {
  if (input.starts_with('T')) TryTime(input.substr(1));
  if (input.starts_with('S')) Require(ParseSize(input.substr(1)) >= 0);
  if (input.starts_with('C')) TryCutoff(input.substr(1));
  if (input.starts_with('A')) TryAddress(input.substr(1));
  if (input.starts_with('F') && input.size() > 1) TryFileName(input.substr(1));
}

}  // namespace mwhist::fuzz

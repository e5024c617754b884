// The file that names an index's segments. Nothing is synced: checksums catch what a crash tears.

#include <xxhash.h>

#include <fstream>
#include <set>

#include "base/posix_io.h"
#include "model/codec.h"
#include "store/index/contents.h"

namespace mwhist::store {
namespace {

// A change of any layout takes a new name, and the index is then rebuilt.
constexpr std::string_view kStateFile = "state-4";
constexpr std::size_t kDigestChars = 16;

std::string DigestOf(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

void Put(model::Encoder& out, const SegmentSummary& summary) {
  out.Text(summary.file);
  for (const std::int64_t number :
       {summary.root.offset, summary.root.bytes, summary.levels, summary.latest}) {
    out.Signed(number);
  }
  out.Unsigned(summary.wiki_records.size());
  for (const auto [wiki, records] : summary.wiki_records) {
    out.Signed(wiki);
    out.Signed(records);
  }
}

SegmentSummary GetSummary(model::Decoder& in) {
  SegmentSummary summary{.file = std::string(in.Text()),
                         .root = {in.Signed(), in.Signed()},
                         .levels = in.Signed(),
                         .latest = in.Signed()};
  for (std::uint64_t left = in.Unsigned(); left > 0; --left) {
    const std::int64_t wiki = in.Signed();
    summary.wiki_records.emplace_hint(summary.wiki_records.end(), wiki, in.Signed());
  }
  return summary;
}

}  // namespace

std::optional<IndexContents> IndexContents::Load(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kStateFile;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error && CauseOf(error) == Cause::kNotFound) return std::nullopt;
  std::string bytes(error ? 0 : size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!error && (!file || file.read(bytes.data(), std::ssize(bytes)).bad()))
    error = LastSystemError();
  if (error) throw SystemFailure(error, "cannot read the revision index at {}", path.string());
  const std::string_view body =
      std::string_view(bytes).substr(std::min(kDigestChars, bytes.size()));
  if (!bytes.starts_with(DigestOf(body))) throw IndexDamaged(path.string() + " is damaged");

  model::Decoder in(body);
  IndexContents contents{.position = {in.Optional(), in.Optional()},
                         .has_repeated_keys = in.Unsigned() != 0};
  for (std::uint64_t left = in.Unsigned(); left > 0; --left) {
    const std::string_view wiki = in.Text();
    contents.wikis.emplace(wiki, in.Signed());
  }
  for (SegmentStack& stack : contents.stacks) {
    for (std::uint64_t left = in.Unsigned(); left > 0; --left) {
      stack.push_back(std::make_shared<Segment>(folder, GetSummary(in)));
    }
  }
  return contents;
}

void IndexContents::Save(const std::filesystem::path& folder) const {
  std::string body;
  model::Encoder out(body);
  out.Optional(position.rows);
  out.Optional(position.log);
  out.Unsigned(has_repeated_keys ? 1 : 0);
  out.Unsigned(wikis.size());
  for (const auto& [wiki, number] : wikis) {
    out.Text(wiki);
    out.Signed(number);
  }
  std::set<std::filesystem::path> named;
  for (const SegmentStack& stack : stacks) {
    out.Unsigned(stack.size());
    for (const SegmentPtr& segment : stack) {
      Put(out, segment->summary());
      named.insert(segment->summary().file);
    }
  }

  std::filesystem::create_directories(folder);
  const std::filesystem::path draft = folder / "state.draft";
  std::ofstream file(draft, std::ios::binary);
  file << DigestOf(body) << body;
  file.close();
  if (!file) throw SystemFailure(LastSystemError(), "cannot write {}", draft.string());
  std::filesystem::rename(draft, folder / kStateFile);

  for (const SegmentStack& stack : stacks) {
    for (const SegmentPtr& segment : stack) segment->Keep();
  }
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    if (path.extension() == Segment::kExtension && !named.contains(path.filename())) {
      Segment::DeleteIfAbandoned(path);
    } else if (path.filename().string().starts_with("state-") && path.filename() != kStateFile) {
      std::filesystem::remove(path);
    }
  }
}

}  // namespace mwhist::store

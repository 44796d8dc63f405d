#include "record/mpi/message_order.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace warpglass::record {
namespace {

using spool::mpi::kAny;
using Pattern = MessageOrder::Pattern;

// Receives are posted and completed in random order. Each carries, as its bytes, the number that it must get.
TEST(MessageOrder, NumbersReceivesAsMpiMatchesThem) {
  struct Posted {
    Pattern pattern;
    int64_t ticket;
    MessageOrder::Receipt receipt;
    bool cancelled;
  };
  std::mt19937 random(1);
  const auto below = [&](size_t limit) { return static_cast<int32_t>(random() % limit); };
  for (int round = 0; round < 200; ++round) {
    MessageOrder order;
    MessageOrder::Receipts numbered;
    std::map<std::pair<int32_t, int32_t>, int64_t> taken;
    std::vector<Posted> posted;
    size_t receives = 0;
    for (int step = 0; step < 100 || !posted.empty(); ++step) {
      if (step < 100 && (posted.empty() || below(5) < 3)) {
        const Pattern from{below(2), below(2)};
        const bool blocking = below(4) == 0;
        const bool cancelled = !blocking && below(8) == 0;
        const MessageOrder::Receipt receipt{from, 0, 0, cancelled ? -1 : taken[{from.peer, from.tag}]++};
        const Pattern pattern{below(3) == 0 ? kAny : from.peer, below(3) == 0 ? kAny : from.tag};
        receives += cancelled ? 0 : 1;
        blocking ? order.receive(receipt, numbered)
                 : posted.push_back({pattern, order.post(pattern), receipt, cancelled});
        continue;
      }
      std::swap(posted[below(posted.size())], posted.back());
      const Posted& done = posted.back();
      done.cancelled ? order.cancel(done.pattern, done.ticket, numbered)
                     : order.complete(done.pattern, done.ticket, done.receipt, numbered);
      posted.pop_back();
    }
    ASSERT_FALSE(order.holds_receipts());
    ASSERT_EQ(numbered.size(), receives);
    for (const MessageOrder::Receipt& receipt : numbered) ASSERT_EQ(receipt.sequence, receipt.bytes);
  }
}

TEST(MessageOrder, ReceiveThatIsNeverWaitedForHasStillTakenItsMessage) {
  MessageOrder order;
  MessageOrder::Receipts numbered;
  order.post({0, 5});
  order.receive({{0, 5}}, numbered);
  EXPECT_TRUE(numbered.empty());
  order.flush(numbered);
  EXPECT_THAT(numbered, ::testing::ElementsAre(::testing::Field(&MessageOrder::Receipt::sequence, 1)));
}

}  // namespace
}  // namespace warpglass::record

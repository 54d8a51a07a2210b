#include "seat.hpp"

#include <algorithm>

namespace cba_rviz_panel {

constexpr int kSeenMs = 250;
// When a request vanishes by itself, a finger may already be on its way to answer it.
constexpr int kSurpriseMs = 700;

const Robot * Seat::robot() const {
  for (const Robot & robot : session_.robots) {
    if (robot.name == name_) return &robot;
  }
  return nullptr;
}

const Request * Seat::request() const {
  for (const Request * request : waiting()) {
    if (request->robot == name_ && past.empty()) return request;
  }
  return nullptr;
}

const Decision * Seat::decision() const { return past.empty() ? nullptr : &past[index_]; }

Task Seat::task() const {
  if (decision()) return session_.tasks.value(decision()->policy);
  if (request()) return session_.tasks.value(request()->policy);
  return robot() ? session_.tasks.value(robot()->policy) : Task();
}

std::vector<const Request *> Seat::waiting() const {
  std::vector<const Request *> open;
  for (const Request & request : session_.queue) {
    if (!answered_.contains(request.id)) open.push_back(&request);
  }
  return open;
}

void Seat::select(const QString & name, bool stay) {
  name_ = name;
  stay_ = stay;
  expected_ = true;
  past.clear();
}

void Seat::backToQueue() {
  const auto open = waiting();
  select(open.empty() ? name_ : open.front()->robot, false);
}

void Seat::step(int by) {
  if (!past.empty()) return recall(index_ + by);
  const int count = static_cast<int>(session_.robots.size());
  const int index = robot() ? static_cast<int>(robot() - session_.robots.data()) : 0;
  if (count) select(session_.robots[(index + by + count) % count].name, true);
}

void Seat::recall(int index) {
  index_ = std::clamp(index, 0, static_cast<int>(past.size()) - 1);
  expected_ = true;
}

void Seat::markAnswered(const QString & id) {
  answered_.insert(id);
  stay_ = stay_ && robot() && robot()->phase == "teleoperation";
  expected_ = true;
}

void Seat::follow() {
  QSet<QString> open;
  for (const Request & request : session_.queue) open.insert(request.id);
  answered_.intersect(open);
  if (past.empty() && !request() && !(stay_ && robot())) {
    stay_ = false;
    if (!waiting().empty()) name_ = waiting().front()->robot;
    else if (!robot() && !session_.robots.empty()) name_ = session_.robots.front().name;
  }
  QString subject;
  if (session_.connected) subject = decision() ? decision()->id : request() ? request()->id : QString();
  if (subject != shown_) {
    const bool surprise = !shown_.isEmpty() && !expected_;
    ready_.setRemainingTime(std::max(msUntilSeen(), surprise ? kSurpriseMs : kSeenMs), Qt::PreciseTimer);
  }
  shown_ = subject;
  expected_ = false;
}

}  // namespace cba_rviz_panel

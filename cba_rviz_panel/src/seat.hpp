// What the teacher is looking at, and whether it has been on screen long enough for a key to mean it.
#pragma once

#include <QDeadlineTimer>
#include <QSet>

#include "session.hpp"

namespace cba_rviz_panel {

class Seat {
public:
  explicit Seat(const Session & session) : session_(session) {}

  const QString & name() const { return name_; }
  const Robot * robot() const;
  const Request * request() const;    // the robot's open request, unless the teacher is correcting
  const Decision * decision() const;  // the past decision that the teacher is looking at
  Task task() const;
  std::vector<const Request *> waiting() const;
  // The id that an action would label, or nothing while it is too new to have been seen.
  QString seen() const { return ready_.hasExpired() ? shown_ : QString(); }
  int msUntilSeen() const { return static_cast<int>(ready_.remainingTime()); }

  void select(const QString & name, bool stay);
  void backToQueue();
  void step(int by);
  void recall(int index);
  void markAnswered(const QString & id);
  void markRefused(const QString & id) { answered_.remove(id); }
  // Call before drawing. Keeps a request until it is closed, however the queue is reordered around it.
  void follow();

  std::vector<Decision> past;  // newest first; empty unless correcting

private:
  const Session & session_;
  QString name_, shown_;
  bool stay_ = false, expected_ = false;
  int index_ = 0;
  QSet<QString> answered_;
  QDeadlineTimer ready_;
};

}  // namespace cba_rviz_panel

// What the panel shows and sends, as plain values with no ROS in them.
#pragma once

#include <QJsonArray>
#include <QMap>
#include <QStringList>
#include <vector>

namespace cba_rviz_panel {

using State = std::vector<double>;

struct Task {
  QJsonArray features;
  QStringList actions;
  QMap<QString, QString> keys;  // by action
  QString coast;

  QString featureName(int index) const;
  // The value as a person reads it, like Feature.describe in cba_core.
  QString describe(int index, double value) const;
};

struct Example {
  QString action;
  State state;
};

struct Request {
  QString id, robot, policy;
  State state;
  QString suggestion, rival, reason;
  double waited = 0;
  std::vector<Example> similar = {};

  QString why() const;
};

struct Decision {
  QString id, policy;
  State state;
  QString action, corrected;
  bool alone = true;
  double age = 0;
  QString scene = {};
};

struct Robot {
  QString name, policy, activity, phase;
  double autonomy = 0;
  State state = {};
};

struct Control {
  quint64 epoch = 0;
  bool stopped = false, paused = false, repositioning = false;
};

struct Session {
  bool connected = false;
  QMap<QString, Task> tasks;  // by policy
  std::vector<Request> queue;
  std::vector<Robot> robots;
  Control control;
  bool picking = false;  // the queue is in the order of the teacher's own pick
  QString problem;
};

// A call to the teacher node's service `verb`.
struct Command {
  QString verb, id = {}, action = {}, robot = {}, key = {}, value = {};
  quint64 epoch = 0;
};

// Reads the JSON on teacher/session.
QMap<QString, Task> parseTasks(const QByteArray & json);

}  // namespace cba_rviz_panel

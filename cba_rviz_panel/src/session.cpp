#include "session.hpp"

#include <QJsonDocument>
#include <QJsonObject>
#include <QVariant>
#include <algorithm>
#include <cmath>

namespace cba_rviz_panel {

QString Task::featureName(int index) const { return features[index]["name"].toString(); }

QString Task::describe(int index, double value) const {
  const QJsonValue feature = features[index];
  if (feature["unseen"] == QJsonValue(value)) return "not seen";
  const QJsonArray categories = feature["categories"].toArray();
  const bool worded =
    std::any_of(categories.begin(), categories.end(), [](const QJsonValue & item) { return item.isString(); });
  if (worded && value >= 0 && value < categories.size()) {
    return categories[static_cast<int>(value)].toVariant().toString();
  }
  const QString text = std::abs(value) >= 100 ? QString::number(value, 'f', 0) : QString::number(value, 'g', 3);
  if (feature["capacity"].isDouble() && feature["compute"]["op"] == "count") {
    return text + " of " + QString::number(feature["capacity"].toInt());
  }
  return (text + " " + feature["unit"].toString()).trimmed();
}

QString Request::why() const {
  if (reason == "untaught") return "It has not been shown anything yet.";
  if (reason == "unfamiliar") return "This is unlike anything it has been shown.";
  if (reason == "teleoperation") return "You are driving: it asks at every step.";
  if (reason != "torn") return reason;
  if (suggestion.isEmpty() || rival.isEmpty()) return "It is torn between actions.";
  return "It is torn between " + suggestion + " and " + rival + ".";
}

QMap<QString, Task> parseTasks(const QByteArray & json) {
  QMap<QString, Task> tasks;
  const QJsonObject described = QJsonDocument::fromJson(json).object().value("tasks").toObject();
  for (const QString & policy : described.keys()) {
    const QJsonValue source = described[policy];
    Task & task = tasks[policy];
    task.features = source["features"].toArray();
    task.actions = source["actions"].toVariant().toStringList();
    task.coast = source["coast"].toString();
    for (const QString & action : qAsConst(task.actions)) task.keys[action] = source["keys"][action].toString();
  }
  return tasks;
}

}  // namespace cba_rviz_panel

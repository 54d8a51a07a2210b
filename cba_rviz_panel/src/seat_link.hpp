// Joins the widget to its seat: a Python process that speaks to the session, and decides what gestures mean.
#pragma once

#include <QProcess>
#include <QTimer>

namespace cba_rviz_panel {

class TeacherWidget;

class SeatLink : public QObject {
public:
  SeatLink(const QString & session_namespace, TeacherWidget & widget);
  ~SeatLink() override;

private:
  void start();
  void read();
  void lose();

  TeacherWidget & widget_;
  QProcess process_;
  QTimer silence_;
};

}  // namespace cba_rviz_panel

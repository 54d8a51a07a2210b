// The teacher's seat as a plain Qt widget: a session in, commands out.
#pragma once

#include <QTimer>
#include <QWidget>
#include <functional>

#include "seat.hpp"

class QBoxLayout;
class QComboBox;
class QGridLayout;
class QLabel;
class QPushButton;
class QSlider;
class QTreeWidget;

namespace cba_rviz_panel {

class SceneView;

class TeacherWidget : public QWidget {
  Q_OBJECT

public:
  explicit TeacherWidget(QWidget * parent = nullptr);

  void showSession(const Session & session);
  void showHistory(const QString & robot, const std::vector<Decision> & decisions);
  void showReply(const Command & command, bool accepted, const QString & message);
  // The id that an action key would label now, if any.
  QString seen() const { return seat_.seen(); }
  QSize sizeHint() const override { return {480, 800}; }

Q_SIGNALS:
  void commanded(const cba_rviz_panel::Command & command);
  void selected(const QString & robot);

protected:
  void keyPressEvent(QKeyEvent * event) override;
  void focusOutEvent(QFocusEvent * event) override;

private:
  QPushButton * addCommand(QBoxLayout * row, const QString & name, QChar key, std::function<void()> run);
  void build();
  void draw();
  void drawLists();
  void drawActions(const Task & task);
  void drawReadings(const Task & task);

  void label(QString action);
  void answer(const QString & action);
  void configure(const QString & key, const QString & value);
  void control(const QString & verb);
  void toggleTakeOver();
  bool canDrive() const;
  void drive();

  Session session_;
  Seat seat_{session_};
  QMap<QChar, QPushButton *> commands_;
  QMap<QString, QString> phase_before_;
  QStringList drawn_actions_;
  QString drawn_robot_, pressed_on_;

  QString driven_, coasting_, drive_key_;  // live driving: the robot, its request, and a key not yet used
  QDeadlineTimer drive_key_life_;
  QTimer coast_, redraw_;

  QLabel * banner_, * heading_, * why_, * notice_;
  QTreeWidget * robots_, * decisions_, * readings_;
  QGridLayout * actions_;
  SceneView * scene_;
  QComboBox * phase_;
  QSlider * autonomy_;
};

}  // namespace cba_rviz_panel

// Draws a seat's screen, and reports the teacher's gestures. What they mean is decided by the seat.
#pragma once

#include <QJsonObject>
#include <QMap>
#include <QWidget>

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
  // Takes the parts of the screen that have changed.
  void showParts(const QJsonObject & parts);
  const QJsonObject & shown() const { return screen_; }
  QSize sizeHint() const override { return {480, 800}; }

Q_SIGNALS:
  void gestured(const QJsonObject & gesture);

protected:
  void keyPressEvent(QKeyEvent * event) override;
  void focusOutEvent(QFocusEvent * event) override;
  void paintEvent(QPaintEvent * event) override;

private:
  QJsonValue part(const QString & name) const { return screen_[name]; }
  void send(const QString & gesture, QJsonObject fields = {});
  void set(const QString & key, const QString & value);
  QPushButton * makeButton(const QString & name);
  void addCommands(QBoxLayout * page, const QStringList & names);
  void addSettings(QBoxLayout * row);
  void drawCommands();
  void drawPictures();
  void drawLists();
  void drawActions();
  void drawValues();
  void drawSenses();
  void drawSettings();

  QJsonObject screen_;
  QString painted_, pressed_on_;  // stamps: of the screen that is showing, and of that when a button went down
  QMap<QString, QPushButton *> commands_;
  QLabel * banner_, * heading_, * why_, * values_, * standing_, * notice_;
  QTreeWidget * robots_, * decisions_, * readings_;
  QGridLayout * actions_;
  QBoxLayout * pictures_;
  SceneView * scene_;
  QComboBox * phase_;
  QSlider * autonomy_;
};

}  // namespace cba_rviz_panel

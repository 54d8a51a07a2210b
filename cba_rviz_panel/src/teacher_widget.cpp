#include "teacher_widget.hpp"

#include <QtWidgets>
#include <algorithm>
#include <memory>
#include <utility>

#include "scene_view.hpp"

namespace cba_rviz_panel {
namespace {

constexpr int kCoastMs = 200;
constexpr int kKeyLifeMs = 600;
const char * const kGrave = "background: #c8202f; color: white; font-weight: bold; padding: 8px;";
const char * const kMild = "background: #ffb020; color: black; font-weight: bold; padding: 8px;";

// Keys always go to the panel itself, so that Enter or Space never presses a button by accident.
template<typename Widget>
Widget * add(QBoxLayout * layout, const QString & name, int stretch = 0) {
  auto * widget = new Widget;
  widget->setObjectName(name);
  widget->setFocusPolicy(Qt::NoFocus);
  layout->addWidget(widget, stretch);
  return widget;
}

QLabel * addLabel(QBoxLayout * layout, const QString & name) {
  auto * label = add<QLabel>(layout, name);
  label->setTextFormat(Qt::PlainText);
  label->setWordWrap(true);
  return label;
}

QTreeWidget * addTable(QBoxLayout * layout, const QString & name, int stretch) {
  auto * table = add<QTreeWidget>(layout, name, stretch);
  table->setRootIsDecorated(false);
  table->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  return table;
}

QBoxLayout * addRow(QBoxLayout * layout) {
  auto * row = new QHBoxLayout;
  layout->addLayout(row);
  return row;
}

// Rows are reused, which keeps the scroll position.
void fill(QTreeWidget * table, const QStringList & header, const QList<QStringList> & rows, int current = -1) {
  table->setColumnCount(header.size());
  table->setHeaderLabels(header);
  while (table->topLevelItemCount() > rows.size()) delete table->takeTopLevelItem(rows.size());
  while (table->topLevelItemCount() < rows.size()) new QTreeWidgetItem(table);
  for (int row = 0; row < rows.size(); ++row) {
    for (int column = 0; column < header.size(); ++column) {
      table->topLevelItem(row)->setText(column, rows[row].value(column));
    }
  }
  table->setCurrentItem(table->topLevelItem(current));
}

QString seconds(double time) { return QString::number(static_cast<int>(time)) + " s"; }

// A wheel that passes over a setting must not change how a robot behaves.
class WheelGuard : public QObject {
  using QObject::QObject;
  bool eventFilter(QObject *, QEvent * event) override { return event->type() == QEvent::Wheel; }
};

}  // namespace

TeacherWidget::TeacherWidget(QWidget * parent) : QWidget(parent) {
  setFocusPolicy(Qt::StrongFocus);
  build();
  for (QTimer * timer : {&coast_, &redraw_}) timer->setSingleShot(true);
  connect(&redraw_, &QTimer::timeout, this, &TeacherWidget::draw);
  connect(&coast_, &QTimer::timeout, this, [this] {
    if (!driven_.isEmpty() && seat_.request() && seat_.request()->id == coasting_) answer(seat_.task().coast);
    draw();
  });
  draw();
}

QPushButton * TeacherWidget::addCommand(QBoxLayout * row, const QString & name, QChar key, std::function<void()> run) {
  auto * button = commands_[key] = add<QPushButton>(row, name);
  button->setText(name + " (" + key.toUpper() + ")");
  connect(button, &QPushButton::clicked, this, [this, run] { run(); draw(); });
  return button;
}

void TeacherWidget::build() {
  auto * page = new QVBoxLayout(this);
  addCommand(page, "Stop all", 'x', [this] { driven_.clear(); control("stop_all"); })->setStyleSheet(kGrave);
  banner_ = addLabel(page, "banner");
  QBoxLayout * row = addRow(page);
  addCommand(row, "Release", 'r', [this] { control("release"); });
  addCommand(row, "Pause", 'p', [this] {
    control(session_.control.paused || session_.control.repositioning ? "resume" : "pause");
  });
  addCommand(row, "New episode", 'n', [this] { control("new_episode"); });

  robots_ = addTable(page, "robots", 2);
  connect(robots_, &QTreeWidget::itemPressed, this, [this](QTreeWidgetItem * item) {
    seat_.select(item->text(0), true);
    if (session_.picking && seat_.request()) configure("pick", "");
    draw();
  });
  decisions_ = addTable(page, "decisions", 2);
  connect(decisions_, &QTreeWidget::itemPressed, this, [this](QTreeWidgetItem * item) {
    seat_.recall(decisions_->indexOfTopLevelItem(item));
    draw();
  });
  scene_ = add<SceneView>(page, "scene", 3);
  heading_ = addLabel(page, "heading");
  heading_->setStyleSheet("font-size: 14pt; font-weight: bold;");
  why_ = addLabel(page, "why");
  why_->setMinimumHeight(2 * why_->fontMetrics().lineSpacing());
  page->addLayout(actions_ = new QGridLayout);
  readings_ = addTable(page, "readings", 4);
  readings_->setSelectionMode(QAbstractItemView::NoSelection);

  row = addRow(page);
  addCommand(row, "Correct", 'c', [this] {
    if (seat_.decision()) seat_.backToQueue();
    else Q_EMIT commanded({"history", "", "", seat_.name()});
  });
  addCommand(row, "Undo", 'u', [this] { Q_EMIT commanded({"undo"}); });
  addCommand(row, "Take over", 't', [this] { toggleTakeOver(); });
  addCommand(page, "Live driving", '.', [this] {
    driven_ = driven_.isEmpty() ? seat_.name() : QString();
    seat_.select(seat_.name(), true);
  })->setCheckable(true);

  row = addRow(page);
  phase_ = add<QComboBox>(row, "phase");
  phase_->addItems({"teleoperation", "confident", "autonomous"});
  connect(phase_, QOverload<int>::of(&QComboBox::highlighted), this, [this] { seat_.select(seat_.name(), true); });
  connect(phase_, QOverload<int>::of(&QComboBox::activated), this, [this] { configure("phase", phase_->currentText()); });
  addLabel(row, "")->setText("Autonomy");
  autonomy_ = add<QSlider>(row, "autonomy", 1);
  autonomy_->setOrientation(Qt::Horizontal);
  autonomy_->setRange(0, 100);
  autonomy_->setTracking(false);
  connect(autonomy_, &QSlider::sliderPressed, this, [this] { seat_.select(seat_.name(), true); });
  connect(autonomy_, &QSlider::valueChanged, this, [this](int value) { configure("autonomy", QString::number(value / 100.0)); });
  for (QWidget * setting : QList<QWidget *>{phase_, autonomy_}) setting->installEventFilter(new WheelGuard(this));
  notice_ = addLabel(page, "notice");
  notice_->setMinimumHeight(why_->minimumHeight());
  notice_->setText("Click the panel to teach by key. Enter accepts the suggestion.");
}

void TeacherWidget::showSession(const Session & session) {
  session_ = session;
  draw();
}

void TeacherWidget::showHistory(const QString & robot, const std::vector<Decision> & decisions) {
  if (decisions.empty()) return notice_->setText(robot + " has taken no step yet.");
  seat_.select(robot, true);
  seat_.past = decisions;
  const auto alone = std::find_if(decisions.begin(), decisions.end(), [](const Decision & d) { return d.alone; });
  seat_.recall(alone == decisions.end() ? 0 : static_cast<int>(alone - decisions.begin()));
  draw();
}

void TeacherWidget::showReply(const Command & command, bool accepted, const QString & message) {
  if (accepted) {
    notice_->setText(message);
    for (Decision & decision : seat_.past) {
      if (decision.id == command.id) decision.corrected = command.action;
    }
  } else {
    notice_->setText("Refused: " + message);
    seat_.markRefused(command.id);
    driven_.clear();
  }
  draw();
}

void TeacherWidget::draw() {
  seat_.follow();
  drive();
  const Control & control = session_.control;
  const QString hold = control.stopped ? "All robots are stopped."
    : control.repositioning ? "Put the robots back for the next episode, then resume."
    : control.paused ? "Paused." : "";
  banner_->setText(session_.connected ? (hold + " " + session_.problem).trimmed()
    : "No connection to the teacher node. This view is out of date. Stop all still goes to each robot.");
  const QString style = session_.connected && !control.stopped && session_.problem.isEmpty() ? kMild : kGrave;
  if (banner_->styleSheet() != style) banner_->setStyleSheet(style);
  banner_->setVisible(!banner_->text().isEmpty());

  const Robot * robot = seat_.robot();
  const Decision * decision = seat_.decision();
  const Task task = seat_.task();
  heading_->setText(seat_.name().isEmpty() ? "Waiting for robots" : seat_.name());
  if (decision) why_->setText(seconds(decision->age) + " ago it did " + decision->action + ". What should it have done?");
  else if (!driven_.isEmpty()) why_->setText("Live driving: keys steer it. With no key it does " + task.coast + ".");
  else if (seat_.request()) why_->setText(seat_.request()->why() + " What should it do?");
  else why_->setText(robot ? "It is not asking. Correct it if it did something wrong." : "");
  scene_->setScene(decision ? decision->scene : QString(), seat_.name());

  for (QPushButton * button : qAsConst(commands_)) button->setEnabled(session_.connected || button == commands_['x']);
  const bool held = hold.isEmpty() && robot && robot->activity == "held";  // by its own stop
  commands_['r']->setEnabled(session_.connected && (control.stopped || held));
  commands_['p']->setText(control.paused || control.repositioning ? "Resume (P)" : "Pause (P)");
  commands_['c']->setText(decision ? "Done (C)" : "Correct (C)");
  commands_['t']->setText(robot && robot->phase == "teleoperation" ? "Hand back (T)" : "Take over (T)");
  commands_['.']->setVisible(canDrive());
  commands_['.']->setChecked(!driven_.isEmpty());
  for (QWidget * setting : QList<QWidget *>{phase_, autonomy_}) setting->setEnabled(session_.connected && robot);
  if (robot && !phase_->view()->isVisible()) phase_->setCurrentText(robot->phase);
  if (robot && !autonomy_->isSliderDown()) {
    const QSignalBlocker quiet(autonomy_);
    autonomy_->setValue(qRound(robot->autonomy * 100));
  }
  drawLists();
  drawActions(task);
  drawReadings(task);
  if (seat_.msUntilSeen() > 0) redraw_.start(seat_.msUntilSeen() + 1);
  if (drawn_robot_ != seat_.name()) Q_EMIT selected(drawn_robot_ = seat_.name());
}

void TeacherWidget::drawLists() {
  QList<QStringList> rows;
  QStringList names;
  for (const Request * request : seat_.waiting()) {
    rows.append({request->robot, "asking: " + request->reason, seconds(request->waited)});
    names.append(request->robot);
  }
  for (const Robot & robot : session_.robots) {
    if (names.contains(robot.name)) continue;
    rows.append(QStringList{robot.name, robot.activity});
    names.append(robot.name);
  }
  fill(robots_, {"Robot", "Status", "Waited"}, rows, names.indexOf(seat_.name()));

  rows.clear();
  for (const Decision & decision : seat_.past) {
    rows.append({seconds(decision.age), decision.action, decision.alone ? "robot" : "you", decision.corrected});
  }
  const int current = seat_.decision() ? static_cast<int>(seat_.decision() - seat_.past.data()) : -1;
  fill(decisions_, {"Ago", "Action", "Chosen by", "Corrected to"}, rows, current);
  robots_->setVisible(rows.isEmpty());
  decisions_->setVisible(!rows.isEmpty());
}

void TeacherWidget::drawActions(const Task & task) {
  if (drawn_actions_ != task.actions) {
    drawn_actions_ = task.actions;
    while (actions_->count()) {
      const std::unique_ptr<QLayoutItem> item(actions_->takeAt(0));
      item->widget()->hide();
      item->widget()->deleteLater();  // it may be the button whose click led here
    }
    for (const QString & action : task.actions) {
      auto * button = new QPushButton;
      button->setObjectName("action " + action);
      button->setFocusPolicy(Qt::NoFocus);
      button->setMinimumHeight(34);
      button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
      // A click means what was on screen when the button went down.
      connect(button, &QPushButton::pressed, this, [this] { pressed_on_ = seen(); });
      connect(button, &QPushButton::clicked, this, [this, action] {
        if (pressed_on_ == seen() || !driven_.isEmpty()) label(action);
      });
      actions_->addWidget(button, actions_->count() / 2, actions_->count() % 2);
    }
  }
  for (int index = 0; index < task.actions.size(); ++index) {
    auto * button = static_cast<QPushButton *>(actions_->itemAt(index)->widget());
    const QString & action = task.actions[index];
    const QString key = task.keys[action] == " " ? "Space" : task.keys[action].toUpper();
    const bool suggested = seat_.request() && seat_.request()->suggestion == action;
    button->setText(QString(action).replace("&", "&&") + " (" + key + (suggested ? ", Enter)" : ")"));
    QFont weight = font();
    weight.setBold(suggested);
    button->setFont(weight);
    button->setEnabled(!seen().isEmpty() || !driven_.isEmpty());
  }
}

void TeacherWidget::drawReadings(const Task & task) {
  std::vector<Example> columns;
  if (seat_.decision()) columns.push_back({"Then", seat_.decision()->state});
  else if (seat_.request()) columns.push_back({"Now", seat_.request()->state});
  else if (seat_.robot()) columns.push_back({"Now", seat_.robot()->state});
  if (seat_.request()) {
    for (const Example & example : seat_.request()->similar) columns.push_back({"Like: " + example.action, example.state});
  }
  QStringList header{"Senses"};
  for (const Example & column : columns) header.append(column.action);
  QList<QStringList> rows;
  for (int feature = 0; feature < task.features.size(); ++feature) {
    QStringList row{task.featureName(feature)};
    for (const Example & column : columns) {
      row.append(feature < static_cast<int>(column.state.size()) ? task.describe(feature, column.state[feature]) : "");
    }
    rows.append(row);
  }
  fill(readings_, header, rows);
}

void TeacherWidget::keyPressEvent(QKeyEvent * event) {
  if (event->modifiers() & (Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier)) return event->ignore();
  const QString text = event->text().toLower();
  const QString action = text.isEmpty() ? QString() : seat_.task().keys.key(text);
  const int key = event->key();
  if (key == Qt::Key_Up || key == Qt::Key_Down) seat_.step(key == Qt::Key_Up ? -1 : 1);
  else if (event->isAutoRepeat()) return;  // a held key must not answer request after request
  else if (key == Qt::Key_Escape) { driven_.clear(); seat_.backToQueue(); }
  else if (key == Qt::Key_Return || key == Qt::Key_Enter || !action.isEmpty()) label(action);
  else if (text.size() == 1 && commands_.contains(text[0])) commands_[text[0]]->click();
  draw();
}

// No robot is driven from a panel that the teacher has left.
void TeacherWidget::focusOutEvent(QFocusEvent *) {
  driven_.clear();
  draw();
}

// With no action, the suggestion is taken.
void TeacherWidget::label(QString action) {
  if (!driven_.isEmpty()) {
    drive_key_ = action;
    drive_key_life_.setRemainingTime(kKeyLifeMs);
    return draw();
  }
  if (!session_.connected) return notice_->setText("Not sent: there is no connection.");
  if (!seat_.request() && !seat_.decision()) return notice_->setText("Not sent: this robot is not asking.");
  if (seen().isEmpty()) return notice_->setText("Not sent: the view had only just changed. Look, then press again.");
  if (action.isEmpty() && seat_.request()) action = seat_.request()->suggestion;
  if (action.isEmpty()) return notice_->setText("There is no suggestion. Choose an action.");
  if (seat_.decision()) Q_EMIT commanded({"correct", seen(), action});
  else answer(action);
  draw();
}

void TeacherWidget::answer(const QString & action) {
  const Command command{"demonstrate", seat_.request()->id, action};
  seat_.markAnswered(command.id);
  Q_EMIT commanded(command);
}

void TeacherWidget::configure(const QString & key, const QString & value) {
  if (seat_.robot()) Q_EMIT commanded({"configure", "", "", seat_.name(), key, value});
}

void TeacherWidget::control(const QString & verb) {
  Command command{verb};
  command.epoch = verb == "stop_all" ? 0 : session_.control.epoch;
  Q_EMIT commanded(command);
}

void TeacherWidget::toggleTakeOver() {
  if (!seat_.robot()) return;
  const bool taking = seat_.robot()->phase != "teleoperation";
  if (taking) phase_before_[seat_.name()] = seat_.robot()->phase;
  driven_.clear();
  seat_.select(seat_.name(), taking);
  configure("phase", taking ? "teleoperation" : phase_before_.value(seat_.name(), "confident"));
}

bool TeacherWidget::canDrive() const {
  const Control & control = session_.control;
  const bool free = session_.connected && !control.stopped && !control.paused && !control.repositioning;
  return free && seat_.robot() && seat_.robot()->phase == "teleoperation" && !seat_.decision() &&
         !seat_.task().coast.isEmpty();
}

// Each step takes the key that was just pressed, or else the task's coast action.
void TeacherWidget::drive() {
  if (!canDrive() || driven_ != seat_.name()) {
    for (QString * text : {&driven_, &coasting_, &drive_key_}) text->clear();
  } else if (seat_.request() && !drive_key_.isEmpty() && !drive_key_life_.hasExpired()) {
    answer(std::exchange(drive_key_, {}));
  } else if (seat_.request() && seat_.request()->id != coasting_) {
    coasting_ = seat_.request()->id;
    coast_.start(kCoastMs);
  }
}

}  // namespace cba_rviz_panel

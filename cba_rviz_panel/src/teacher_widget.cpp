#include "teacher_widget.hpp"

#include <QtWidgets>
#include <utility>

#include "scene_view.hpp"

namespace cba_rviz_panel {
namespace {

const char * const kGrave = "background: #c8202f; color: white; font-weight: bold; padding: 8px;";
const char * const kMild = "background: #ffb020; color: black; font-weight: bold; padding: 8px;";
const QStringList kOccasional{"here", "next-meaning", "drive", "joy", "follow", "test", "went-well", "went-badly"};  // shown only while offered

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

QStringList texts(const QJsonValue & array) { return array.toVariant().toStringList(); }

QString lines(std::initializer_list<QJsonValue> values) {
  QStringList said;
  for (const QJsonValue & value : values) said.append(value.toString());
  said.removeAll("");
  return said.join("\n");
}

// Qt reads a single ampersand as the mark of a shortcut.
void labelButton(QPushButton * button, const QJsonValue & source, QString text) {
  button->setProperty("key", source["key"].toString());
  button->setText(text.replace("&", "&&") + " (" + (source["cap"].toString() + " " + source["button"].toString()).trimmed() + ")");
}

// A wheel that passes over a setting must not change how a robot behaves.
class WheelGuard : public QObject {
  using QObject::QObject;
  bool eventFilter(QObject *, QEvent * event) override { return event->type() == QEvent::Wheel; }
};

}  // namespace

TeacherWidget::TeacherWidget(QWidget * parent) : QWidget(parent) {
  setFocusPolicy(Qt::StrongFocus);
  auto * page = new QVBoxLayout(this);
  addCommands(page, {"stop"});
  commands_["stop"]->setStyleSheet(kGrave);
  addCommands(page, {"release", "pause", "new-episode"});
  // Nothing above the action buttons comes and goes, so that they stay under the pointer.
  const int line = fontMetrics().lineSpacing();
  robots_ = addTable(page, "robots", 0);
  connect(robots_, &QTreeWidget::itemPressed, this, [this](QTreeWidgetItem * row) { send("select", {{"robot", row->text(0)}}); });
  decisions_ = addTable(page, "decisions", 0);
  connect(decisions_, &QTreeWidget::itemPressed, this, [this](QTreeWidgetItem * row) {
    send("recall", {{"decision", part("decisions")[decisions_->indexOfTopLevelItem(row)]["id"]}});
  });
  for (QTreeWidget * list : {robots_, decisions_}) list->setFixedHeight(7 * line);
  heading_ = addLabel(page, "heading");
  heading_->setStyleSheet("font-size: 14pt; font-weight: bold;");
  why_ = addLabel(page, "why");
  why_->setMinimumHeight(4 * line);
  why_->setAlignment(Qt::AlignTop);
  page->addLayout(actions_ = new QGridLayout);
  addCommands(page, {"correct", "undo", "take-over"});
  notice_ = addLabel(page, "notice");
  banner_ = addLabel(page, "banner");
  addCommands(page, kOccasional);

  // The rest scrolls, or it would push a laptop's window off its screen.
  auto * scroller = add<QScrollArea>(page, "details", 1);
  scroller->setFrameShape(QFrame::NoFrame);
  scroller->setWidgetResizable(true);
  scroller->setWidget(new QWidget);
  auto * details = new QVBoxLayout(scroller->widget());
  details->setContentsMargins(0, 0, 0, 0);
  values_ = addLabel(details, "values");
  scene_ = add<SceneView>(details, "scene", 3);
  pictures_ = addRow(details);
  readings_ = addTable(details, "readings", 4);
  readings_->setSelectionMode(QAbstractItemView::NoSelection);
  readings_->setMinimumHeight(9 * line);
  standing_ = addLabel(details, "standing");
  addSettings(addRow(page));
  showParts({{"banner", QJsonObject{{"text", "Starting…"}}}});
}

QPushButton * TeacherWidget::makeButton(const QString & name) {
  auto * button = new QPushButton;
  button->setObjectName(name);
  button->setFocusPolicy(Qt::NoFocus);
  connect(button, &QPushButton::pressed, this, [this] { pressed_on_ = painted_; });
  connect(button, &QPushButton::clicked, this, [this, button] {
    send("key", {{"key", button->property("key").toString()}, {"stamp", pressed_on_}});
  });
  return button;
}

void TeacherWidget::addCommands(QBoxLayout * page, const QStringList & names) {
  QBoxLayout * row = addRow(page);
  for (const QString & name : names) row->addWidget(commands_[name] = makeButton(name));
}

void TeacherWidget::addSettings(QBoxLayout * row) {
  phase_ = add<QComboBox>(row, "phase");
  phase_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  addLabel(row, "")->setText("Autonomy");
  autonomy_ = add<QSlider>(row, "autonomy", 1);
  autonomy_->setOrientation(Qt::Horizontal);
  autonomy_->setRange(0, 100);
  autonomy_->setTracking(false);
  // A setting must go to the robot that was shown when the teacher reached for it.
  connect(phase_, QOverload<int>::of(&QComboBox::highlighted), this, [this] { send("stay"); });
  connect(autonomy_, &QSlider::sliderPressed, this, [this] { send("stay"); });
  connect(phase_, QOverload<int>::of(&QComboBox::activated), this, [this] { set("phase", phase_->currentData().toString()); });
  connect(autonomy_, &QSlider::valueChanged, this, [this](int value) { set("autonomy", QString::number(value / 100.0)); });
  for (QWidget * setting : QList<QWidget *>{phase_, autonomy_}) setting->installEventFilter(new WheelGuard(this));
}

void TeacherWidget::send(const QString & gesture, QJsonObject fields) {
  fields["gesture"] = gesture;
  if (!fields.contains("stamp")) fields["stamp"] = painted_;
  Q_EMIT gestured(fields);
}

void TeacherWidget::set(const QString & key, const QString & value) {
  send("set", {{"robot", part("robot")["name"]}, {"key", key}, {"value", value}});
}

void TeacherWidget::showParts(const QJsonObject & parts) {
  for (const QString & name : parts.keys()) screen_[name] = parts[name];
  const QString style = part("banner")["grave"].toBool() ? kGrave : kMild;
  if (banner_->styleSheet() != style) banner_->setStyleSheet(style);
  banner_->setText(part("banner")["text"].toString());
  banner_->setVisible(!banner_->text().isEmpty());
  heading_->setText(part("robot")["name"].toString("Waiting for robots"));
  const QJsonValue robot = part("robot"), standing = part("standing");
  why_->setText(lines({robot["why"], robot["because"]}));
  standing_->setText(lines({standing["readiness"], standing["results"], part("caption"), standing["goal"], standing["others"], part("gamepad")}));
  const QString notice = part("notice")["message"].toString(hasFocus() ? "" : "Click the panel to teach by key.");
  notice_->setText(lines({notice, robot["held"], part("past_caption")}));
  const bool recorded = !part("past_caption").toString().isEmpty();
  scene_->setScene(part(recorded ? "past_scene" : "live_scene").toString(), heading_->text());
  drawCommands();
  if (parts.contains("pictures")) drawPictures();
  drawLists();
  drawActions();
  drawValues();
  drawSenses();
  drawSettings();
  update();
}

// A panel that is hidden paints nothing, so nothing in it counts as seen.
void TeacherWidget::paintEvent(QPaintEvent *) {
  if (painted_ == part("stamp").toString()) return;
  painted_ = part("stamp").toString();
  send("drawn");
}

void TeacherWidget::drawCommands() {
  for (QPushButton * button : std::as_const(commands_)) {
    const QJsonValue command = part("commands")[button->objectName()];
    labelButton(button, command, command["label"].toString());
    button->setEnabled(command["offered"].toBool());
    button->setVisible(kOccasional.contains(button->objectName()) ? button->isEnabled() : command.isObject());
  }
}

void TeacherWidget::drawPictures() {
  while (pictures_->count()) delete pictures_->itemAt(0)->widget();
  for (const QJsonValue picture : part("pictures").toArray()) {
    addLabel(pictures_, "picture")->setPixmap(fromDataUri(picture["uri"].toString()));
  }
}

void TeacherWidget::drawLists() {
  QList<QStringList> rows;
  QStringList names;
  for (const QJsonValue item : part("queue").toArray()) {
    names.append(item["robot"].toString());
    rows.append({names.last(), "asking: " + item["note"].toString(), item["waited"].toString()});
  }
  for (const QJsonValue robot : part("fleet").toArray()) {
    if (names.contains(robot["name"].toString())) continue;
    names.append(robot["name"].toString());
    rows.append(QStringList{names.last(), robot["doing"].toString()});
  }
  fill(robots_, {"Robot", "Status", "Waited"}, rows, names.indexOf(heading_->text()));

  rows.clear();
  int current = -1;
  for (const QJsonValue decision : part("decisions").toArray()) {
    if (decision["current"].toBool()) current = rows.size();
    rows.append({decision["ago"].toString(), decision["action"].toString(), decision["chooser"].toString()});
  }
  fill(decisions_, {"When", "Action", "Chosen"}, rows, current);
  robots_->setVisible(rows.isEmpty());
  decisions_->setVisible(!rows.isEmpty());
}

void TeacherWidget::drawActions() {
  const QJsonArray actions = part("actions").toArray();
  while (actions_->count() < actions.size()) {
    QPushButton * button = makeButton("action " + QString::number(actions_->count()));
    button->setMinimumHeight(34);
    button->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    actions_->addWidget(button, actions_->count() / 2, actions_->count() % 2);
  }
  for (int index = 0; index < actions_->count(); ++index) {
    auto * button = static_cast<QPushButton *>(actions_->itemAt(index)->widget());
    const QJsonValue action = actions.at(index);
    const QString note = action["note"].toString().section(" · ", 0, 0);  // more would not fit
    labelButton(button, action, action["name"].toString() + (note.isEmpty() ? "" : ": " + note));
    QFont weight = font();
    weight.setBold(!note.isEmpty());
    button->setFont(weight);
    button->setEnabled(!part("ready").toString().isEmpty());
    button->setVisible(index < actions.size());
  }
}

void TeacherWidget::drawValues() {
  QStringList said;
  for (const QJsonValue row : part("values")["rows"].toArray()) {
    said.append(QString(row["current"].toBool() ? "◀ %1: %2 ▶" : "    %1: %2").arg(row["name"].toString(), row["text"].toString()));
  }
  values_->setText(lines({said.join("\n"), part("pointing")["words"], "Left and Right change a value, and ; picks the next.", part("meanings")["text"]}));
  values_->setVisible(!said.isEmpty());
}

void TeacherWidget::drawSenses() {
  QStringList header = QStringList("Senses") + texts(part("senses")["columns"]);
  for (int column = 2; column < header.size(); ++column) header[column].prepend("Like: ");
  QList<QStringList> rows;
  for (const QJsonValue row : part("senses")["rows"].toArray()) rows.append(QStringList(row["name"].toString()) + texts(row["texts"]));
  for (const QJsonValue list : part("objects").toArray()) {
    rows.append({list["name"].toString(), texts(list["columns"]).join(", ")});
    const QJsonArray objects = list["rows"].toArray();
    for (int at = 0; at < objects.size(); ++at) rows.append({at == list["deciding"].toInt(-1) ? "  deciding" : "", texts(objects[at]).join(", ")});
  }
  fill(readings_, header, rows);
}

void TeacherWidget::drawSettings() {
  const QJsonValue robot = part("robot");
  if (!phase_->count()) {
    for (const QJsonValue phase : part("settings")["phases"].toArray()) phase_->addItem(phase[1].toString(), phase[0].toString());
  }
  for (QWidget * setting : QList<QWidget *>{phase_, autonomy_}) setting->setEnabled(part("connected").toBool() && robot.isObject());
  if (!phase_->view()->isVisible()) phase_->setCurrentIndex(phase_->findData(robot["phase"].toString()));
  const QSignalBlocker quiet(autonomy_);
  if (!autonomy_->isSliderDown()) autonomy_->setValue(qRound(robot["autonomy"].toDouble() * 100));
}

void TeacherWidget::keyPressEvent(QKeyEvent * event) {
  static const QMap<int, QString> named{
    {Qt::Key_Return, "enter"}, {Qt::Key_Enter, "enter"}, {Qt::Key_Escape, "escape"}, {Qt::Key_Up, "up"},
    {Qt::Key_Down, "down"}, {Qt::Key_Left, "left"}, {Qt::Key_Right, "right"}};
  const QString key = named.value(event->key(), event->text().toLower());
  const bool chord = event->modifiers() & (Qt::ControlModifier | Qt::AltModifier | Qt::MetaModifier);
  if (chord || key.isEmpty() || !key[0].isPrint()) return event->ignore();
  send(event->isAutoRepeat() ? "repeat" : "key", {{"key", key}});
}

void TeacherWidget::focusOutEvent(QFocusEvent *) { send("leave"); }

}  // namespace cba_rviz_panel
